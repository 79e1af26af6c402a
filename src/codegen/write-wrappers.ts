/**
 * Writes the recorder's wrappers from the call table. The build runs it:
 *
 *     node dist/codegen/write-wrappers.js DIRECTORY
 */

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { driver } from '../api/domains.js';
import { type EntryPoint, entryPoints } from '../api/table.js';
import { defineStructure, packedArguments, parameterList, structureType, typeList } from './wrappers/abi.js';
import { encodeDefinition, stringLiteral } from './wrappers/definition.js';
import { Definitions, defineSignature } from './wrappers/signatures.js';

const notice = '// Generated from the call table by src/codegen/write-wrappers.ts.';

/** The resolver's wrappers are written by hand, in native/interpose/resolve. */
const wrapped = entryPoints.filter(({ name }) => name !== 'cuGetProcAddress');

function wrapperName({ symbol, runtimeMajor }: EntryPoint): string {
  return runtimeMajor === 0 ? symbol : `wrap_${symbol}_${runtimeMajor}`;
}

function wrapper(entry: EntryPoint, index: number): string {
  const { signature, symbol, runtimeMajor } = entry;
  const name = wrapperName(entry);
  const head = `${name}(${parameterList(signature)})`;
  const exported = runtimeMajor === 0 ? '' : `\nEXPORT_AS_RUNTIME(${name}, ${symbol}, ${runtimeMajor});`;
  if (signature.returnsBytes === undefined) {
    const args = `(uint64_t[]){${packedArguments(signature)}}`;
    return `EXPORT int ${head} { return call_forward(&entry_points[${index}], ${args}, CALLER); }${exported}`;
  }
  // The result is a string where it is the size of a pointer.
  const isString = signature.returnsBytes === 8;
  const type = isString ? 'const char *' : structureType(signature.returnsBytes);
  const names = signature.args.map((_, position) => `a${position}`).join(', ');
  return `EXPORT ${type} ${head} {
  ${type} (*function)(${typeList(signature)}) = call_count_only(&entry_points[${index}], CALLER);
  return function ? function(${names}) : ${isString ? '"no CUDA runtime is loaded"' : `(${type}){0}`};
}${exported}`;
}

function initialiser(entry: EntryPoint, definitions: Definitions): string {
  const definition = encodeDefinition(entry);
  const fields = {
    symbol: `"${entry.symbol}"`,
    name: `"${entry.name}"`,
    wrapper: wrapperName(entry),
    signature: `&${defineSignature(entry.signature, definitions)}`,
    definition: stringLiteral(definition),
    definition_size: definition.length,
    since: entry.since,
    runtime: entry.runtimeMajor,
    per_thread_stream: entry.perThreadStream,
  };
  const assignments = Object.entries(fields).map(([field, value]) => `.${field} = ${value}`);
  return `  {${assignments.join(', ')}},`;
}

function structureSizes(): number[] {
  const sizes = wrapped.flatMap(({ signature: { args, returnsBytes } }) => [
    ...args.filter(({ kind }) => kind === 'structure').map(({ bytes }) => bytes),
    returnsBytes ?? [],
  ]);
  return [...new Set(sizes.flat())];
}

function source(): string[] {
  const definitions = new Definitions();
  const initialisers = wrapped.map((entry) => initialiser(entry, definitions));
  return [
    notice,
    '#include "calls/call.h"',
    '#include "calls/special/hooks.h"',
    ...structureSizes().map(defineStructure),
    ...definitions.lines,
    ...wrapped.map(wrapper),
    'EntryPoint entry_points[] = {',
    ...initialisers,
    '};',
    'const size_t entry_point_count = COUNT_OF(entry_points);',
    `const int entry_point_cuda_version = ${Math.max(...wrapped.map(({ since }) => since))};`,
  ];
}

function indexes(): string[] {
  const members = wrapped.flatMap(({ symbol, domain }, index) =>
    domain === driver ? `  ENTRY_${symbol} = ${index},` : [],
  );
  return [notice, '#pragma once', 'enum {', ...members, '};'];
}

const [directory = '.'] = process.argv.slice(2);
mkdirSync(directory, { recursive: true });
writeFileSync(join(directory, 'wrappers.c'), `${source().join('\n')}\n`);
writeFileSync(join(directory, 'entry_indexes.h'), `${indexes().join('\n')}\n`);
