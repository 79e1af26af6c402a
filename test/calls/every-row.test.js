/** Calls every entry point of the table, with a value of its own in each argument, in libraries that echo them. */
import test from 'ava';
import { entryPoints } from '../../dist/api/index.js';
import { defineStructure, parameterList, typeList } from '../../dist/codegen/wrappers/abi.js';
import { exactArg } from '../../dist/trace/call.js';
import { openTrace } from '../../dist/trace/open.js';
import { compile, record } from '../helpers/standin.js';
import { entriesOf } from './recording.js';

/** Any argument of 8 bytes may be followed, so each is an address in a mapping of known bytes. */
const BASE = 0x550000000000n;
const STRIDE = 512;
const MAPPED = 1 << 21;

const rows = entryPoints.filter(
  ({ name, signature, domain }) => !domain.reported && name !== 'cuGetProcAddress' && !signature.returnsBytes,
);
const majors = [...new Set(rows.map(({ runtimeMajor }) => runtimeMajor))];
const structureSizes = rows.flatMap(({ signature }) => signature.args.filter(({ kind }) => kind === 'structure'));
const structures = [...new Set(structureSizes.map(({ bytes }) => defineStructure(bytes)))].join('\n');

/** Text ends at the last byte of each stride. */
const memory = Buffer.from(
  Array.from({ length: 32 * STRIDE }, (_, at) => (at % STRIDE === STRIDE - 1 ? 0 : 33 + (at % 89))),
);

function isLength(name, params) {
  return /^(count|numOps)$/.test(name) && params.some((param) => param.name === name && !param.out);
}

function bytesOf({ args, params }, index) {
  const { name, kind, bytes } = args[index];
  if (kind === 'structure') return memory.subarray(index * STRIDE, index * STRIDE + bytes);
  const word = Buffer.alloc(8);
  if (kind === 'float') word.writeFloatLE(index + 0.5);
  else if (isLength(name, params)) word.writeUInt8(2);
  else word.writeBigUInt64LE(bytes === 8 ? BASE + BigInt(index * STRIDE) : BigInt(0xfedcba80 + index));
  return word.subarray(0, bytes);
}

function literalOf(signature, index) {
  const argument = signature.args[index];
  if (argument.kind === 'structure') return `*(Structure${argument.bytes} *)(memory + ${index * STRIDE})`;
  if (argument.kind === 'float') return `${index}.5f`;
  return `0x${Buffer.from(bytesOf(signature, index)).reverse().toString('hex')}`;
}

function echoLibrary(major) {
  const functions = rows.flatMap(({ symbol, signature, runtimeMajor }, row) => {
    const echoes = signature.args.map((_, index) => `echo(${row}, &a${index}, sizeof a${index});`);
    return runtimeMajor === major ? `int ${symbol}(${parameterList(signature)}) { ${echoes.join(' ')} return 0; }` : [];
  });
  const code = `#include <stdint.h>\n${structures}\nvoid echo(int, const void *, int);\n${functions.join('\n')}`;
  const flags = [major ? `-Wl,-soname,libcudart.so.${major},--default-symver` : '-Wl,-soname,libcuda.so.1', '-g0'];
  return compile({ code }, { link: [], shared: true, flags });
}

function caller() {
  const calls = rows.map(({ symbol, signature, runtimeMajor }, row) => {
    const pointer = `((int (*)(${typeList(signature)}))begin(${row}, ${majors.indexOf(runtimeMajor)}, "${symbol}"))`;
    return `if (${pointer}(${signature.args.map((_, index) => literalOf(signature, index)).join(', ')})) return 1;`;
  });
  const code = `#include <dlfcn.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <sys/mman.h>
    ${structures}
    static int current;
    static char **libraries;
    void echo(int row, const unsigned char *bytes, int size) {
      if (row != current) return;
      for (int i = 0; i < size; i++) printf("%02x", bytes[i]);
      putchar(' ');
    }
    static void *begin(int row, int library, const char *symbol) {
      if ((current = row)) putchar('\\n');
      return dlsym(dlopen(libraries[library], RTLD_NOW), symbol);
    }
    int main(int count, char **arguments) {
      libraries = arguments + 1;
      char *memory = mmap((void *)${BASE}, ${MAPPED}, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
      for (int at = 0; at < ${memory.length}; at++) memory[at] = at % ${STRIDE} == ${STRIDE - 1} ? 0 : 33 + at % 89;
      ${calls.join('\n')}
    }`;
  return compile({ code }, { link: [], flags: ['-rdynamic', '-g0'] });
}

test.before(async (t) => {
  t.context.command = [caller(), ...majors.map(echoLibrary)];
});

/** The recorder gives the driver a relay in place of these. */
function isRelayed({ signature }, argument) {
  return signature.before.some(({ name, args }) => name.startsWith('watch_') && args[0] === `&${argument.name}`);
}

for (const [mode, env] of [
  ['by default', {}],
  ['with all calls logged', { CUTRACE_ALL_CALLS: '1' }],
]) {
  test(`every entry point receives its arguments intact, ${mode}`, async (t) => {
    const run = await record(t, t.context.command, { env });
    t.like(run, { status: 0, stderr: '' });
    const lines = run.stdout.split('\n');
    const wrong = rows.filter((row, line) => {
      // The recorder may have called the same function itself, just before or just after.
      const [words, { args }] = [lines[line].trimEnd().split(' '), row.signature];
      return [words, words.slice(-args.length)].every((received) =>
        args.some(
          (argument, index) =>
            !isRelayed(row, argument) && received[index] !== bytesOf(row.signature, index).toString('hex'),
        ),
      );
    });
    t.deepEqual(
      wrong.map(({ symbol }) => symbol),
      [],
    );
  });
}

function expectedValue({ argument, offset, bytes, encoding, condition }, signature) {
  // No field of this memory selects a member of a union.
  if (condition) return 0n;
  const source = offset === undefined ? bytesOf(signature, argument) : memory.subarray(argument * STRIDE + offset);
  if (encoding === 'float') return bytes === 4 ? source.readFloatLE() : source.readDoubleLE();
  if (encoding === 'string') return memory.toString('latin1', argument * STRIDE, (argument + 1) * STRIDE - 1);
  const value = BigInt(`0x${Buffer.from(source.subarray(0, bytes)).reverse().toString('hex')}`);
  return encoding === 'signed' ? BigInt.asIntN(bytes * 8, value) : value;
}

test('every entry point is logged once, with the values that its row describes', async (t) => {
  const run = await record(t, t.context.command, { env: { CUTRACE_ALL_CALLS: '1' } });
  const [process] = openTrace([run.folder]).processes;
  const calls = entriesOf(process);
  t.is(calls.length, rows.length);
  for (const [index, { name, symbol, domain, perThreadStream, items, signature }] of rows.entries()) {
    const call = calls[index];
    const params = signature.params.map(({ name, type, out, role }) => ({ name, type, out, role }));
    t.like(call.fn, { name, symbol, domain, perThreadStream });
    t.deepEqual([call.fn.params, call.fn.items], [params, items], symbol);
    for (const [slot, param] of signature.params.entries()) {
      if (param.encoding === 'hash' || param.encoding === 'uuid') continue;
      // What the recorder adds of a communicator is no argument. test/collectives has it.
      if (domain.name === 'nccl' && param.condition) continue;
      const read = { float: () => call.args[slot], string: () => process.text(call.args[slot]) }[param.encoding];
      t.is(read ? read() : exactArg(call, slot), expectedValue(param, signature), `${symbol} ${param.name}`);
    }
  }
});
