// The definitions of one synthetic process. Tests use build-trace.js, not this.
import { join } from 'node:path';
import { entryPoints } from '../../dist/api/table.js';
import { functionMessage } from '../../dist/trace/packed/describe.js';
import { noteEnding } from '../../dist/trace/raw/header.js';
import { Signature } from '../../dist/trace/signature.js';
import { RawWriter, ticks } from './raw-writer.js';

const variants = new Map();
for (const entry of entryPoints) {
  for (const key of new Set([entry.name, entry.symbol])) variants.set(key, [...(variants.get(key) ?? []), entry]);
}

/** The variant that a CUDA 12.0 program would get, unless only another has all of these parameters. */
function variantOf(name, argNames, perThreadStream) {
  const all = variants.get(name);
  if (!all) throw new Error(`The call table has no ${name}`);
  const has = (entry) => argNames.every((argName) => entry.params.some((param) => param.name === argName));
  const fitting = all.filter(
    (entry) => has(entry) && (all[0].name !== name || entry.perThreadStream === perThreadStream),
  );
  const entry = fitting.findLast(({ since }) => since <= 12000) ?? fitting[0];
  if (entry) return entry;
  const params = all.at(-1).params.map((param) => param.name);
  throw new Error(`No variant of ${name} takes ${argNames.join(', ')}; its parameters are ${params.join(', ')}`);
}

function parseFrame(frame) {
  if (typeof frame !== 'string') return frame;
  const [, file, line, name = 'main'] = /^(.*?):(\d+)(?: (.*))?$/.exec(frame) ?? [];
  if (!file) throw new Error(`A frame is written 'file:line' or 'file:line function', not '${frame}'`);
  return { file, line: Number(line), function: name };
}

export class BuiltProcess {
  ending = { kind: 'exit' };
  /** A loss for the raw header. */
  loss = undefined;
  lastAlive = 0;
  calls = 0;
  threads = 0;
  counts = new Map();
  /** Source frames by module id and offset. */
  symbols = new Map();
  #ids = new Map();
  #signatures = new Map();
  #usual = new Map();
  #sites = new Map();

  constructor(folder, place, options, parent, now) {
    const { pid = 1000 + place, host = 'node1', executable = '/app/main' } = options;
    const { id = `${host}-${pid}-${place}`, origin = 10n ** 12n, epochMs = 1_750_000_000_000 } = options;
    Object.assign(this, { id, pid, executable, origin, epochMs });
    this.writer = new RawWriter(join(folder, `${place}.cutraw`));
    this.fileName = `${host}-${pid}-${place}.cutraw`;
    this.writer.define('process', {
      parentPid: parent?.pid ?? 1,
      bootId: `boot-${host}`,
      command: [executable],
      directory: '/app',
      ...(parent && { forkedFrom: parent.id, forkTime: ticks(now) }),
      ...options,
      id,
      pid,
      host,
      executable,
    });
    for (const [key, value] of Object.entries(options.properties ?? {})) this.writer.define('property', { key, value });
    (options.devices ?? []).forEach((device, ordinal) => {
      this.writer.define('device', { ordinal, name: 'Test GPU', memory: 2 ** 36, ...device });
    });
  }

  /** The id of a definition, which is written if `key` is new among its kind. */
  #intern(field, key, message) {
    if (!this.#ids.has(field)) this.#ids.set(field, new Map());
    const ids = this.#ids.get(field);
    if (!ids.has(key)) {
      ids.set(key, ids.size + 1);
      this.writer.define(field, { ...message, id: ids.size });
    }
    return ids.get(key);
  }

  signature(name, args = {}, perThreadStream = false) {
    const usual = perThreadStream ? undefined : this.#usual.get(name);
    if (usual && Object.keys(args).every((argName) => usual.names.has(argName))) return usual.signature;
    const entry = variantOf(name, Object.keys(args), perThreadStream);
    if (!this.#signatures.has(entry)) {
      const id = this.#intern('function', entry, functionMessage(entry));
      this.#signatures.set(entry, new Signature({ ...entry, id }));
    }
    const signature = this.#signatures.get(entry);
    if (!perThreadStream && entry === variantOf(name, [], false)) {
      this.#usual.set(name, { signature, names: new Set(entry.params.map((param) => param.name)) });
    }
    return signature;
  }

  functionId(name) {
    if (variants.has(name)) return this.signature(name).fn.id;
    return this.#intern('function', name, { name, symbol: name, unknown: true, domain: 'driver' });
  }

  text(value) {
    return this.#intern('text', value, { value });
  }

  kernel(kernel) {
    if (typeof kernel === 'string') return this.#intern('kernel', kernel, { name: kernel });
    return this.#intern('kernel', JSON.stringify(kernel), kernel);
  }

  site(site) {
    const key = typeof site === 'string' ? site : JSON.stringify(site);
    if (!this.#sites.has(key)) this.#sites.set(key, this.#defineSite([site].flat().map(parseFrame), key));
    return this.#sites.get(key);
  }

  #defineSite(frames, key) {
    const isPython = (frame) => frame.python ?? frame.file?.endsWith('.py');
    const native = frames.filter((frame) => !isPython(frame)).map((frame) => this.#nativeFrame(frame));
    const python = frames.filter(isPython);
    const codes = python.map((frame) => this.#intern('pythonCode', `${frame.file} ${frame.function}`, frame));
    const nativeStack = { modules: native.map(({ module }) => module), offsets: native.map(({ offset }) => offset) };
    const pythonStack = { codes, lines: python.map(({ line }) => line) };
    return this.#intern('site', key, {
      nativeStack: native.length && this.#intern('nativeStack', JSON.stringify(nativeStack), nativeStack),
      pythonStack: python.length && this.#intern('pythonStack', JSON.stringify(pythonStack), pythonStack),
    });
  }

  #nativeFrame({ module: path = this.executable, buildId = '', offset: given, inlined = [], ...outer }) {
    const module = path === null ? 0 : this.#intern('module', path, { path, buildId: Buffer.from(buildId, 'hex') });
    const source = [...inlined.map(parseFrame), ...(outer.function || outer.file ? [outer] : [])];
    const offset = given ?? offsetFor(JSON.stringify(source));
    if (source.length > 0) this.symbols.set(`${module} ${offset}`, source);
    return { module, offset };
  }

  flush() {
    if (this.counts.size > 0) this.writer.counters(this.counts);
    this.counts.clear();
    const { origin, epochMs, lastAlive, loss, ending } = this;
    this.writer.flush({ origin, epochMs, lastAlive, loss, exit: ending.kind === 'exit', exec: ending.kind === 'exec' });
    if (ending.signal || ending.kind === 'timeout' || ending.code !== undefined)
      noteEnding(this.writer.path, { ...ending, time: lastAlive });
  }
}

/** The same line has the same address in every trace, as it would in runs of one binary. */
function offsetFor(text) {
  let hash = 0x811c9dc5;
  for (const character of text) hash = Math.imul(hash ^ character.codePointAt(0), 0x01000193);
  return hash >>> 0;
}
