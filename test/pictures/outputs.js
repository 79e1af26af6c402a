// Runs `report` and `export`, and reads what they wrote.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import { cutrace } from '../cli/run.js';
import { folderWith } from '../helpers/folder.js';

/** The part of Perfetto's schema that an export uses. */
const PerfettoTrace = protobuf
  .parse(`
    message Trace { repeated Packet packets = 1; }
    message Packet {
      optional uint64 time = 8; optional Event event = 11; optional Interned interned = 12;
      optional uint32 flags = 13; optional Track track = 60;
    }
    message Track {
      optional uint64 id = 1; optional string name = 2; optional Process process = 3; optional uint64 parent = 5;
      optional uint32 childOrdering = 11; optional int32 rank = 12;
    }
    message Process { optional int32 pid = 1; optional string name = 6; }
    message Event {
      repeated Annotation args = 4; optional uint32 type = 9; optional uint64 name = 10; optional uint64 track = 11;
      optional int64 value = 30; repeated fixed64 flows = 47; repeated fixed64 endedFlows = 48;
    }
    message Annotation { optional uint64 name = 1; optional int64 integer = 4; optional uint64 string = 17; }
    message Interned { repeated Entry events = 2; repeated Entry keys = 3; repeated Entry strings = 29; }
    message Entry { optional uint64 id = 1; optional string text = 2; }`)
  .root.lookupType('Trace');

const STATE_CLEARED = 1;
const eventTypes = [undefined, 'begin', 'end', 'instant', 'counter'];

async function write(t, command, args, files) {
  const folder = folderWith(t, files);
  const path = join(folder, command === 'report' ? 'page.html' : 'out.pftrace');
  const { status, stdout, stderr } = await cutrace([command, ...args, '-o', path], { cwd: folder });
  t.like({ status, stdout }, { status: 0, stdout: '' }, stderr);
  return { path, stderr, bytes: readFileSync(path) };
}

export function decodeTimeline(encoded) {
  return JSON.parse(gunzipSync(Buffer.from(encoded, 'base64')));
}

/** `files` are put in the working directory. */
export async function report(t, args, files) {
  const { bytes, ...written } = await write(t, 'report', args, files);
  const html = bytes.toString();
  const timeline = decodeTimeline(/id="data">([^<]*)/.exec(html)[1]);
  return { ...written, html, size: bytes.length, ...timeline };
}

/** Events come with their strings and tracks looked up. */
export async function exported(t, args) {
  const { bytes } = await write(t, 'export', args);
  const { packets } = PerfettoTrace.toObject(PerfettoTrace.decode(bytes), { longs: Number, arrays: true });
  const [tracks, strings, events] = [new Map(), new Map(), []];
  const lookUp = (table, id) => strings.get(`${table} ${id}`) ?? t.fail(`${table} ${id} is not defined`);
  for (const { flags, interned = {}, track, event, time } of packets) {
    if (flags & STATE_CLEARED) strings.clear();
    for (const [table, entries] of Object.entries(interned)) {
      for (const { id, text } of entries) strings.set(`${table} ${id}`, text);
    }
    const parent = tracks.get(track?.parent);
    if (track)
      tracks.set(track.id, {
        ...track,
        parent,
        isProcess: 'process' in track,
        process: track.process ?? parent.process,
      });
    if (!event) continue;
    const args = event.args.map(({ name, integer, string }) => [
      lookUp('keys', name),
      integer ?? lookUp('strings', string),
    ]);
    const name = event.name && lookUp('events', event.name);
    events.push({
      ...event,
      time,
      name,
      type: eventTypes[event.type],
      track: tracks.get(event.track),
      args: Object.fromEntries(args),
    });
  }
  return events;
}
