import type { Role } from '../../api/types.js';

interface RoleRule {
  readonly role: Role | undefined;
  readonly functions: RegExp;
  /** Matched against `name: type`, with `out ` before an output. */
  readonly params: RegExp;
}

const scalar = '(int|uint|size|flags|float|device|opaque|text|hash|enum:.*|\\*.*)';
/** A handle or an address. */
const object = `\\w+: (?!${scalar}(/\\d+)?$)[a-z]\\w+(/\\d+)?$`;
const memory = '(pointer|array)';

/** The first rule that matches holds. */
export const roleRules: readonly RoleRule[] = [
  { role: 'volatile', functions: /MemGetInfo|ElapsedTime/, params: /^out (free|pMilliseconds|ms):/ },
  { role: 'volatile', functions: /DevicePrimaryCtxGetState/, params: /^out / },

  { role: 'created', functions: /ExternalMemoryGetMapped/, params: new RegExp(`^out ${object}`) },
  { role: undefined, functions: /Get|Retain/, params: /./ },
  {
    role: 'created',
    functions:
      /Create|Alloc|Malloc|Load|Instantiate|GraphClone|Import|IpcOpen|Reserve|EndCapture|GraphAdd|Register|GenerateDesc/,
    params: new RegExp(`^out ${object}`),
  },
  { role: 'created', functions: /^cudaMalloc3D$/, params: /PitchedPtr/ },
  { role: 'created', functions: /HostRegister|^cuMemMap$/, params: /: pointer/ },

  // A free node ends its allocation only when the graph runs.
  { role: undefined, functions: /MemFreeNode/, params: /./ },
  { role: undefined, functions: /FreeAsync/, params: /: stream/ },
  {
    role: 'destroyed',
    functions: /Destroy|Free|Unload|IpcClose|(Un|De)register|^cuMem(Release|Unmap)$|^cuCtxDetach$/,
    params: new RegExp(`^${object}`),
  },

  { role: 'written', functions: /Memcpy/, params: new RegExp(`^dst\\w*: ${memory}`) },
  { role: 'read', functions: /Memcpy/, params: new RegExp(`^src\\w*: ${memory}`) },
  { role: 'written', functions: /Memset|StreamWriteValue/, params: /: (pointer|cudaPitchedPtr)/ },
  { role: 'read', functions: /StreamWaitValue/, params: /: pointer/ },
];
