// Builds the native parts afresh for `npm pack`. It leaves stdout alone, where npm prints the tarball's name.
import { mkdirSync, rmSync } from 'node:fs';
import { compile, toolchain } from '../dist/native/build.js';
import { PREBUILT_ROOT, prebuiltFolder } from '../dist/native/folders.js';
import { canRecordHere, nativeParts } from '../dist/native/parts.js';

rmSync(PREBUILT_ROOT, { recursive: true, force: true });
if (canRecordHere() && toolchain().every(({ path }) => path)) {
  mkdirSync(prebuiltFolder(), { recursive: true });
  for (const part of Object.values(nativeParts)) {
    const failure = compile(part, prebuiltFolder(), ['--CDCUTRACE_PREBUILD=ON']);
    if (failure !== undefined) throw new Error(`${part.title} failed to build:\n${failure}`);
  }
} else {
  console.error(
    'Packing without prebuilt native parts, which take x86-64 Linux, CMake, make and a C and C++ compiler.',
  );
}
