/** Writes Perfetto's protobuf trace: track descriptors and track events on one sequence, with interned strings. */
import protobuf from 'protobufjs/minimal.js';

const [VARINT, FIXED64, BYTES] = [0, 1, 2];
const tag = (field: number, type: number): number => (field << 3) | type;

/** Field numbers of the messages of perfetto_trace.proto. */
const TRACE_PACKET = 1;
const PacketField = { timestamp: 8, sequence: 10, event: 11, interned: 12, flags: 13, track: 60 };
const TrackField = { uuid: 1, name: 2, process: 3, parent: 5, counter: 8, childOrder: 11, rank: 12 };
const ProcessField = { pid: 1, command: 2, name: 6 };
const COUNTER_UNIT = 3;
const EventField = { annotation: 4, type: 9, nameId: 10, track: 11, value: 30, flows: 47, endedFlows: 48 };
const AnnotationField = { nameId: 1, integer: 4, stringId: 17 };
const InternedField = { eventNames: 2, annotationNames: 3, annotationStrings: 29 };
const InternedStringField = { id: 1, text: 2 };

const eventTypes = { begin: 1, end: 2, instant: 3, counter: 4 };
const [STATE_CLEARED, NEEDS_STATE] = [1, 2];
const SIZE_IN_BYTES = 3;
const EXPLICIT_ORDER = 3;

const PACKETS_A_WRITE = 2048;
/** With more, the tables start afresh, so that ever new strings take no more memory. */
const MAX_INTERNED = 50_000;

export interface TrackOptions {
  readonly name: string;
  readonly parent?: number;
  /** Its place among its parent's tracks, if that `ordersChildren`. */
  readonly rank?: number;
  readonly process?: { readonly pid: number; readonly command: readonly string[] };
  readonly ordersChildren?: boolean;
  readonly countsBytes?: boolean;
}

export interface TrackEvent {
  readonly type: keyof typeof eventTypes;
  readonly track: number;
  readonly time: number;
  readonly name?: string;
  readonly value?: number;
  readonly args?: Readonly<Record<string, string | number | undefined>>;
  readonly flows?: readonly number[];
  readonly endedFlows?: readonly number[];
}

export class Packets {
  #out = protobuf.Writer.create();
  #buffered = 0;
  #tracks = 0;
  /** By the field of `InternedField`. */
  readonly #tables = new Map<number, Map<string, number>>();
  #interned = 0;
  #unwritten: { readonly table: number; readonly id: number; readonly text: string }[] = [];

  constructor(private readonly write: (bytes: Uint8Array) => void) {
    this.#clearTables();
  }

  /** Returns the track's id. */
  track({ name, parent, rank, process, ordersChildren, countsBytes }: TrackOptions): number {
    const uuid = ++this.#tracks;
    this.#beginPacket();
    this.#open(PacketField.track);
    this.#number(TrackField.uuid, uuid);
    if (parent !== undefined) this.#number(TrackField.parent, parent);
    if (rank !== undefined) this.#number(TrackField.rank, rank);
    if (process) {
      this.#open(TrackField.process);
      this.#number(ProcessField.pid, process.pid);
      for (const word of process.command) this.#string(ProcessField.command, word);
      this.#string(ProcessField.name, name);
      this.#close();
    } else this.#string(TrackField.name, name);
    if (countsBytes) {
      this.#open(TrackField.counter);
      this.#number(COUNTER_UNIT, SIZE_IN_BYTES);
      this.#close();
    }
    if (ordersChildren) this.#number(TrackField.childOrder, EXPLICIT_ORDER);
    this.#close();
    this.#endPacket();
    return uuid;
  }

  event({ type, track, time, name, value, args, flows, endedFlows }: TrackEvent): void {
    if (this.#interned > MAX_INTERNED) this.#clearTables();
    this.#beginPacket();
    this.#number(PacketField.timestamp, time);
    this.#number(PacketField.flags, NEEDS_STATE);
    this.#open(PacketField.event);
    this.#number(EventField.type, eventTypes[type]);
    this.#number(EventField.track, track);
    if (name !== undefined) this.#number(EventField.nameId, this.#intern(InternedField.eventNames, name));
    if (value !== undefined) this.#number(EventField.value, value);
    for (const key in args) this.#annotation(key, args[key]);
    for (const flow of flows ?? []) this.#out.uint32(tag(EventField.flows, FIXED64)).fixed64(flow);
    for (const flow of endedFlows ?? []) this.#out.uint32(tag(EventField.endedFlows, FIXED64)).fixed64(flow);
    this.#close();
    if (this.#unwritten.length > 0) this.#writeInterned();
    this.#endPacket();
  }

  flush(): void {
    this.write(this.#out.finish());
    this.#out = protobuf.Writer.create();
    this.#buffered = 0;
  }

  #annotation(name: string, value: string | number | undefined): void {
    if (value === undefined) return;
    this.#open(EventField.annotation);
    this.#number(AnnotationField.nameId, this.#intern(InternedField.annotationNames, name));
    if (typeof value === 'number') this.#number(AnnotationField.integer, value);
    else this.#number(AnnotationField.stringId, this.#intern(InternedField.annotationStrings, value));
    this.#close();
  }

  #intern(table: number, text: string): number {
    const ids = this.#tables.get(table) ?? new Map<string, number>();
    let id = ids.get(text);
    if (id === undefined) {
      id = ++this.#interned;
      this.#tables.set(table, ids.set(text, id));
      this.#unwritten.push({ table, id, text });
    }
    return id;
  }

  #writeInterned(): void {
    this.#open(PacketField.interned);
    for (const { table, id, text } of this.#unwritten) {
      this.#open(table);
      this.#number(InternedStringField.id, id);
      this.#string(InternedStringField.text, text);
      this.#close();
    }
    this.#close();
    this.#unwritten = [];
  }

  #clearTables(): void {
    this.#tables.clear();
    this.#interned = 0;
    this.#beginPacket();
    this.#number(PacketField.flags, STATE_CLEARED);
    this.#endPacket();
  }

  #beginPacket(): void {
    this.#open(TRACE_PACKET);
    this.#number(PacketField.sequence, 1);
  }

  #endPacket(): void {
    this.#close();
    if (++this.#buffered >= PACKETS_A_WRITE) this.flush();
  }

  #open(field: number): void {
    this.#out.uint32(tag(field, BYTES)).fork();
  }

  #close(): void {
    this.#out.ldelim();
  }

  #number(field: number, value: number): void {
    const out = this.#out.uint32(tag(field, VARINT));
    if (value >>> 0 === value) out.uint32(value);
    else out.int64(value);
  }

  #string(field: number, text: string): void {
    this.#out.uint32(tag(field, BYTES)).string(text);
  }
}
