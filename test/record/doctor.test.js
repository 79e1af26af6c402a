import { cpSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { recorderPath } from '../../dist/native/parts.js';
import { compile } from '../helpers/standin.js';
import { workplace } from './cli.js';

test("with a working driver, exits with 0 and prints the recorder's path", async (t) => {
  const { status, stdout } = await workplace(t).run(['doctor']);
  t.is(status, 0);
  t.true(stdout.includes(recorderPath()));
  t.regex(stdout, /^ok +driver +999\.1\.2/m);
});

test('says why a driver does not start', async (t) => {
  const { run, folder } = workplace(t);
  const code = 'int cuInit(void) { return 100; } void cuDeviceGetCount(void) {} void cuDeviceGetName(void) {}';
  cpSync(compile({ code }, { shared: true, link: [] }), join(folder, 'libcuda.so.1'));
  const { status, stdout } = await run(['doctor'], { env: { LD_LIBRARY_PATH: folder } });
  t.is(status, 2);
  t.regex(stdout, /^failed +GPU +cuInit returned CUDA_ERROR_NO_DEVICE.*\n +See whether nvidia-smi/m);
});

test('says how to mend a missing driver, toolchain and symbolizer', async (t) => {
  const { run, folder } = workplace(t, { 'libcuda.so.1': 'not a library' });
  const { status, stdout } = await run(['doctor'], { env: { LD_LIBRARY_PATH: folder, PATH: folder } });
  t.is(status, 2);
  t.regex(stdout, /^warning +toolchain +missing CMake.*\n +Install CMake/m);
  t.regex(stdout, /^warning +symbolizer .*\n +Install binutils/m);
  t.regex(stdout, /^failed +driver .*libcuda\.so\.1.*\n +Install NVIDIA's driver/m);
});

test('does not vouch for samples on a system that refuses them', async (t) => {
  const code = 'long process_vm_readv(void) { return -1; }';
  const env = { LD_PRELOAD: compile({ code }, { shared: true, link: [] }) };
  const { status, stdout } = await workplace(t).run(['doctor'], { env });
  t.is(status, 0);
  t.regex(stdout, /^warning +samples +this system does not permit process_vm_readv/m);
});

test('does not vouch for marks on a GPU that gives no context', async (t) => {
  const { run, folder } = workplace(t);
  const code = `#include <string.h>
    int cuInit(void) { return 0; }
    int cuDeviceGetCount(int *count) { return *count = 1, 0; }
    int cuDeviceGetName(char *name) { return strcpy(name, "busy"), 0; }
    int cuDevicePrimaryCtxRetain(void) { return 46; }
    ${['CtxSetCurrent', 'ModuleLoadData', 'ModuleGetFunction', 'LaunchKernel', 'CtxSynchronize'].map((name) => `void cu${name}(void) {}`).join('\n')}`;
  cpSync(compile({ code }, { shared: true, link: [] }), join(folder, 'libcuda.so.1'));
  const { stdout } = await run(['doctor'], { env: { LD_LIBRARY_PATH: folder } });
  t.regex(stdout, /^warning +marks +not tried: cuDevicePrimaryCtxRetain returned CUDA_ERROR_DEVICE_UNAVAILABLE/m);
});
