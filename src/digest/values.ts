/**
 * Plain data as JSON, whatever its shape, so that a rule's facts need no code here. What JSON lacks becomes an object
 * with the keys `$`, its kind, and `v`. Stacks, which are most of the bytes, are stored once.
 */
import { obtain } from '../base/collections.js';

type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export class ValueWriter {
  /** By their JSON, in the order of their numbers. */
  readonly frames = new Map<string, number>();
  readonly stacks = new Map<string, number>();
  readonly #seen = new Map<unknown, number>();

  write(value: unknown): string {
    return JSON.stringify(this.#encode(value));
  }

  readonly #encode = (value: unknown): Json => {
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (value === undefined) return { $: 'undefined' };
    if (typeof value === 'number') return Number.isFinite(value) ? value : { $: 'number', v: String(value) };
    if (typeof value === 'bigint') return { $: 'bigint', v: String(value) };
    if (Array.isArray(value)) return Array.from(value, this.#encode);
    if (value instanceof Map) return { $: 'map', v: this.#encode([...value]) };
    if (value instanceof Set) return { $: 'set', v: this.#encode([...value]) };
    if (Object.getPrototypeOf(value) !== Object.prototype) {
      throw new TypeError(`a digest holds only plain data, not a ${value.constructor?.name}`);
    }
    const entries = Object.entries(value).map(([key, member]): [string, Json] => [
      key,
      isStackLike(key, member) ? { $: 'stack', v: this.#stack(member) } : this.#encode(member),
    ]);
    // A trace names its functions' parameters, and may call one anything.
    return Object.hasOwn(value, '$') || Object.hasOwn(value, '__proto__')
      ? { $: 'object', v: entries }
      : Object.fromEntries(entries);
  };

  #stack(frames: readonly unknown[]): number {
    return obtain(this.#seen, frames, () => {
      const numbers = frames.map((frame) => numberIn(this.frames, this.write(frame)));
      return numberIn(this.stacks, JSON.stringify(numbers));
    });
  }
}

/** A process's table of collectives' shapes is stored as a stack is, since ranks have most of its entries in common too. */
function isStackLike(key: string, member: unknown): member is unknown[] {
  return Array.isArray(member) && (key === 'stack' || (key === 'shapes' && typeof member[0] === 'object'));
}

function numberIn(table: Map<string, number>, text: string): number {
  return obtain(table, text, () => table.size);
}

/** Ranks run the same code, so one reader serves all of a job's digests, and they share their frames and stacks. */
export class ValueReader {
  readonly #frames = new Map<string, { readonly number: number; readonly frame: unknown }>();
  readonly #stacks = new Map<string, unknown[]>();
  #own: readonly unknown[][] = [];

  /** Takes the tables of the next file. */
  begin(frameLines: readonly string[], stackLines: readonly string[]): void {
    const frames = frameLines.map((line) =>
      obtain(this.#frames, line, () => ({ number: this.#frames.size, frame: this.read(line) })),
    );
    this.#own = stackLines.map((line) => {
      const members = (JSON.parse(line) as number[]).map((at) => frames[at] ?? fail(`there is no frame ${at}`));
      return obtain(this.#stacks, members.map(({ number }) => number).join(), () => members.map(({ frame }) => frame));
    });
  }

  read(line: string): unknown {
    return this.#decode(JSON.parse(line));
  }

  /** In place, which is several times as fast as a reviver. */
  #decode(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) {
      for (let at = 0; at < value.length; at++) if (typeof value[at] === 'object') value[at] = this.#decode(value[at]);
      return value;
    }
    const members = value as Record<string, unknown>;
    if (members.$ !== undefined) return this.#untag(members.$, this.#decode(members.v));
    for (const key in members) if (typeof members[key] === 'object') members[key] = this.#decode(members[key]);
    return members;
  }

  #untag(kind: unknown, content: unknown): unknown {
    switch (kind) {
      case 'stack':
        return this.#own[content as number] ?? fail(`there is no stack ${content}`);
      case 'undefined':
        return undefined;
      case 'number':
        return Number(content);
      case 'bigint':
        return BigInt(content as string);
      case 'map':
        return new Map(content as [unknown, unknown][]);
      case 'set':
        return new Set(content as unknown[]);
      case 'object':
        return Object.fromEntries(content as [string, unknown][]);
      default:
        return fail(`there is no kind of value called ${kind}`);
    }
  }
}

function fail(reason: string): never {
  throw new SyntaxError(reason);
}
