/** What differs around the program: driver, kernel module, runtime, libraries, devices and variables. */
import { basename } from 'node:path';
import { distinct, obtain } from '../../base/collections.js';
import { originOfModule } from '../../symbols/origin.js';
import { runVariables } from '../../trace/launchers.js';
import type { ModuleInfo, ProcessTrace } from '../../trace/process.js';
import { SOURCE_PREFIX } from '../../trace/sources.js';
import type { EnvironmentDifference } from '../report-types.js';
import { type Both, both } from '../sides.js';

/** Keys that begin with these come first, in this order. */
const ORDER = ['driver.', 'kernelModule.', 'runtime.', 'library.', 'device.', 'env.'];
const OF_ONE_RUN = new Set(runVariables.map((name) => `env.${name}`));
const KERNEL_MODULE = 'kernelModule.version';
const SHOWN_BUILD_ID = 12;

type Facts = Map<string, Set<string>>;

export function environmentDifferences(processes: Both<readonly ProcessTrace[]>): EnvironmentDifference[] {
  const facts = both((side) => factsOf(processes[side]));
  const value = (side: Facts, key: string) => (side.has(key) ? [...(side.get(key) ?? [])].sort().join(', ') : null);
  const differences = distinct([...facts.a.keys(), ...facts.b.keys()])
    .map((key) => ({ key, a: value(facts.a, key), b: value(facts.b, key) }))
    // A trace lists only the binaries that its stacks pass through.
    .filter(({ key, a, b }) => a !== b && !(/^(library|program)\./.test(key) && (a === null || b === null)));
  const otherDriver = differences.some(({ key }) => key === 'driver.version');
  const rank = (key: string) => ORDER.findIndex((prefix) => key.startsWith(prefix)) >>> 0;
  return differences
    .filter(({ key }) => !(otherDriver && /^(driver\.path|library\.lib(cuda$|nvidia-))/.test(key)))
    .sort(
      (x, y) => rank(x.key) - rank(y.key) || Number(y.key.endsWith('.version')) - Number(x.key.endsWith('.version')),
    );
}

export function sameKernelModule(processes: Both<readonly ProcessTrace[]>): boolean | null {
  const { a, b } = both((side) =>
    distinct(processes[side].flatMap(({ properties }) => properties.get(KERNEL_MODULE) ?? [])),
  );
  return a.length > 0 && b.length > 0 ? a.sort().join() === b.sort().join() : null;
}

function factsOf(processes: readonly ProcessTrace[]): Facts {
  const facts: Facts = new Map();
  const note = (key: string, value: string | number) => obtain(facts, key, () => new Set()).add(String(value));
  for (const { properties, devices, modules, info } of processes) {
    for (const [key, value] of properties) if (!OF_ONE_RUN.has(key) && !key.startsWith(SOURCE_PREFIX)) note(key, value);
    for (const { ordinal, name, memory, attributes } of devices) {
      note(`device.${ordinal}.name`, name);
      note(`device.${ordinal}.memory`, memory);
      for (const [attribute, value] of attributes) note(`device.${ordinal}.${attribute}`, value);
    }
    for (const module of modules) {
      const file = basename(module.path);
      if (module.path === info.executable) note(`program.${file}`, versionOf(module));
      else if (originOfModule(module.path) !== 'system')
        note(`library.${file.replace(/\.so\b.*/, '')}`, versionOf(module));
    }
  }
  return facts;
}

function versionOf({ path, buildId }: ModuleInfo): string {
  const version = /\.so\.([\d.]+)$/.exec(path)?.[1];
  return [version, buildId && `build ${buildId.slice(0, SHOWN_BUILD_ID)}`].filter(Boolean).join(' ') || 'no build id';
}
