import { createRequire } from 'node:module';
import { CutraceError } from '../base/errors.js';
import { type BuildOptions, ensureBuilt } from './build.js';

let addon: { readonly exports: unknown } | undefined;
let addonOptions: BuildOptions | undefined;

/** The addon is loaded deep inside the first read of a trace, and building it there would look like a hang. */
export function announceAddonBuild(onBuild: () => void): void {
  addonOptions = { onBuild };
}

/** The path of the addon, built on first use. */
export function addonPath(options?: BuildOptions): string {
  return ensureBuilt({ title: 'the addon', target: 'decode', file: 'decode.node' }, options);
}

/** The addon's exports. Undefined where it cannot be built or loaded, or CUTRACE_NO_ADDON is set: it only adds speed. */
export function loadAddon(): unknown {
  addon ??= { exports: process.env.CUTRACE_NO_ADDON ? undefined : requireAddon() };
  return addon.exports;
}

function requireAddon(): unknown {
  try {
    return createRequire(import.meta.url)(addonPath(addonOptions));
  } catch {
    return undefined;
  }
}

/** The path of the preload library, built on first use. */
export function recorderPath(options?: BuildOptions): string {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new CutraceError(`recording needs Linux on x86-64, and this is ${process.platform} on ${process.arch}`);
  }
  return ensureBuilt({ title: 'the recorder', target: 'cutrace', file: 'libcutrace.so' }, options);
}

/** The path of the program with which `doctor` tries the driver, built on first use. */
export function probePath(options?: BuildOptions): string {
  return ensureBuilt({ title: 'the driver probe', target: 'cutrace_probe', file: 'cutrace_probe' }, options);
}
