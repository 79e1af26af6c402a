/** Results to print, with everything that a test does not care about filled in. */

export const process0 = { id: 'node1-100', pid: 100, host: 'node1', rank: null };

export function frame(fields = {}) {
  return {
    function: 'main',
    file: '/build/app/main.cu',
    line: 3,
    module: '/build/app/app',
    offset: '0x1a2b',
    ...fields,
  };
}

export function call(fields = {}) {
  const location = 'location' in fields ? fields.location : frame();
  return {
    process: process0,
    index: 7,
    thread: 1,
    context: 1,
    domain: 'driver',
    function: 'cuMemFree',
    args: { dptr: '0x7f0000000000' },
    result: 'CUDA_ERROR_INVALID_VALUE',
    startNs: 1000,
    durationNs: 500,
    location,
    stack: location ? [location] : [],
    ...fields,
  };
}

export function finding(fields = {}) {
  return {
    rule: 'double-free',
    severity: 'error',
    message: 'cuMemFree frees memory that was already freed',
    hint: 'Free it once.',
    count: 1,
    fingerprint: 'aaaa0001',
    call: call(),
    related: [],
    occurrences: [{ process: process0.id, index: 7, durationNs: 500 }],
    ...fields,
  };
}

export function result(findings = [], summary = {}) {
  return {
    schemaVersion: 1,
    summary: {
      calls: 1200,
      predicted: 1100,
      divergences: 0,
      complete: true,
      unmodelled: [],
      processes: 1,
      threads: 2,
      counted: 0,
      losses: [],
      endings: [{ process: process0, kind: 'exit', exitCode: 0 }],
      missingRanks: [],
      ...summary,
    },
    findings,
  };
}
