/** Each python3.N and python3.Nt on PATH, and those that CUTRACE_TEST_PYTHONS lists, separated by colons. */
import { execFileSync } from 'node:child_process';
import { findProgram } from '../../dist/native/programs.js';

const DESCRIBE = `
import json, platform, sys, sysconfig
library = f"{sysconfig.get_config_var('LIBDIR')}/libpython{sysconfig.get_config_var('LDVERSION')}.so.1.0"
print(json.dumps({"path": sys.executable, "version": platform.python_version(), "home": sys.base_prefix, "library": library}))`;

const describe = (path) => JSON.parse(execFileSync(path, ['-c', DESCRIBE], { stdio: 'pipe' }));

/** A version manager puts names on PATH that may not run. */
function describeIfRunnable(name) {
  try {
    return [describe(findProgram(name))];
  } catch {
    return [];
  }
}

const listed = (process.env.CUTRACE_TEST_PYTHONS ?? '').split(':').filter(Boolean).map(describe);
const onPath = ['10', '11', '12', '13', '13t', '14', '14t'].flatMap((minor) => describeIfRunnable(`python3.${minor}`));
export const pythons = new Map([...listed, ...onPath].map((python) => [python.path, python]));
