import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** CUDA's graphics headers include these. Only the sizes of their types matter, so they need not be installed. */
const foreignHeaders: Record<string, string> = {
  'GL/gl.h': 'typedef unsigned GLuint, GLenum;',
  'EGL/egl.h': 'typedef int EGLint;',
  'EGL/eglext.h': 'typedef void *EGLImageKHR, *EGLStreamKHR, *EGLSyncKHR;',
  'vdpau/vdpau.h':
    'typedef unsigned VdpDevice, VdpVideoSurface, VdpOutputSurface; typedef struct { int unused; } VdpGetProcAddress;',
};

/** Asks the C compiler about a set of a toolkit's headers. */
export class Compiler {
  constructor(
    private readonly includeDirectory: string,
    private readonly headers: readonly string[],
  ) {}

  preprocess(defines: readonly string[]): string {
    return this.withSource('', defines, (flags) => run('cc', ['-E', '-P', ...flags]));
  }

  /** The values of constant integer expressions. */
  evaluate(expressions: readonly string[], defines: readonly string[]): number[] {
    const prints = expressions.map((expression) => `printf("%lld\\n", (long long)(${expression}));`);
    const program = `#include <stddef.h>\n#include <stdio.h>\nint main(void) {\n${prints.join('\n')}\n}`;
    return this.withSource(program, defines, (flags, directory) => {
      const probe = join(directory, 'probe');
      run('cc', ['-w', '-o', probe, ...flags]);
      return run(probe, []).trim().split('\n').map(Number);
    });
  }

  private withSource<T>(body: string, defines: readonly string[], use: (flags: string[], directory: string) => T): T {
    const directory = mkdtempSync(join(tmpdir(), 'cutrace-headers-'));
    try {
      for (const [name, text] of Object.entries(foreignHeaders)) {
        mkdirSync(dirname(join(directory, name)), { recursive: true });
        writeFileSync(join(directory, name), `#pragma once\n${text}\n`);
      }
      const source = join(directory, 'probe.c');
      const includes = [...Object.keys(foreignHeaders), ...this.headers].map((header) => `#include <${header}>\n`);
      writeFileSync(source, includes.join('') + body);
      return use(
        [`-I${directory}`, `-I${this.includeDirectory}`, ...defines.map((name) => `-D${name}`), source],
        directory,
      );
    } finally {
      rmSync(directory, { recursive: true });
    }
  }
}

/** The functions that a shared library exports. */
export function exportsOf(library: string): Set<string> {
  return new Set(run('nm', ['-D', '--defined-only', library]).match(/(?<= T )\w+/g));
}

function run(command: string, args: readonly string[]): string {
  return execFileSync(command, args, { encoding: 'utf8', maxBuffer: 1 << 26 });
}
