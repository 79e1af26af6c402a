/** The pointers among a kernel's parameters that lead to host memory which its device cannot reach. */
import type { Call } from '../../../trace/call.js';
import type { HostRegion, HostWord } from '../../../trace/host-words.js';
import { ILLEGAL_ADDRESS } from '../../model/codes.js';
import { parameterAt, parameterOf } from '../../model/kernel-pointers.js';
import type { Checker } from '../rule.js';
import { inApiOf } from '../words.js';
import { type Clue, Weight } from './clue.js';
import { type ParameterKind, parameterKind } from './parameter-kinds.js';

/** An executable at a fixed address has its heap below this, among numbers that are as likely to be sizes. */
const UNMISTAKABLE = 2 ** 32;

const regionWords: Readonly<Record<HostRegion, string>> = {
  stack: "the thread's stack",
  heap: "the host's heap",
  variable: 'a variable on the host',
  mapping: 'pageable host memory',
};

export interface HostPointer {
  /** From 0. */
  readonly parameter: number;
  readonly address: number;
  readonly region: HostRegion;
  /** It is the parameter itself. A member of a structure may be for the host's own use, or stale bytes in padding. */
  readonly isDirect: boolean;
  /** Its structure also holds a pointer to CUDA's memory, as one does that keeps an array on both sides. */
  readonly isBesideCuda: boolean;
  readonly kind: ParameterKind;
}

export function hasHostPointers({ detail }: Call): boolean {
  return detail?.hostWords !== undefined;
}

/** With HMM or ATS a device reaches all of the host's memory. Without an ordinal, it may be any of the process's. */
export function lacksPageableAccess({ process }: Checker, ordinal: number | undefined): boolean {
  const devices = process.devices.filter((device) => ordinal === undefined || device.ordinal === ordinal);
  return devices.length > 0 && devices.every(({ attributes }) => attributes.get('PAGEABLE_MEMORY_ACCESS') === 0);
}

/** The direct ones first. */
export function hostPointersOf(call: Call, words: readonly HostWord[] = call.detail?.hostWords ?? []): HostPointer[] {
  const { kernel, items } = call;
  if (!kernel) return [];
  const pointers = words.flatMap(({ offset, address, region }): HostPointer[] => {
    const parameter = parameterAt(kernel, offset);
    const isDirect = kernel.paramSizes[parameter] === 8;
    const kind = parameterKind(kernel, parameter);
    if (parameter < 0 || kind === 'number' || (kind !== 'pointer' && address < UNMISTAKABLE)) return [];
    const isBesideCuda = items.some((_, index) => index % 2 === 0 && parameterOf(call, index) === parameter);
    return [{ parameter, address, region, isDirect, isBesideCuda, kind }];
  });
  return pointers.sort((a, b) => Number(b.isDirect) - Number(a.isDirect));
}

/** Whether it is the kind of parameter that a kernel is given only to follow it. */
export function isPlain({ isDirect, kind }: HostPointer): boolean {
  return isDirect && (kind === 'pointer' || kind === 'unknown');
}

/** As in "parameter 2 points to the host's heap". */
export function pointerWords({ parameter, region, isDirect }: HostPointer): string {
  return `parameter ${parameter + 1} ${isDirect ? 'points' : 'holds a pointer'} to ${regionWords[region]}`;
}

export function cure(call: Call, { region, kind }: HostPointer): string {
  if (kind === 'lambda')
    return 'A lambda in a member function captures `this`, and one with [&] the addresses of locals. Capture *this, or copies, and check that each captured pointer is to CUDA memory.';
  const [device, managed, pinned] = [
    inApiOf(call, 'cudaMalloc', 'cuMemAlloc'),
    inApiOf(call, 'cudaMallocManaged', 'cuMemAllocManaged'),
    inApiOf(call, 'cudaMallocHost', 'cuMemAllocHost'),
  ];
  const symbol = " The host's name for a __device__ variable is not its address: cudaGetSymbolAddress gives that.";
  return `Copy the data to memory from ${device}, or allocate it with ${managed} or ${pinned}.${region === 'variable' ? symbol : ''}`;
}

/** Libraries pass the address of a scalar such as alpha along with its value, and structures carry stale stack addresses. */
export function mayBeData({ region }: HostPointer): boolean {
  return region === 'heap' || region === 'mapping';
}

/** For a fault that host-pointer-in-kernel was not sure enough of to take over. */
export function hostPointerClue(isUsers: (checker: Checker, call: Call) => boolean): Clue {
  return (checker, { result }) =>
    ({ work, call }) => {
      if (result !== ILLEGAL_ADDRESS || !hasHostPointers(call)) return undefined;
      if (!lacksPageableAccess(checker, work.stream.context.device?.ordinal)) return undefined;
      const isOwn = isUsers(checker, call);
      const pointer = hostPointersOf(call).find((one) =>
        isOwn ? one.isDirect || mayBeData(one) : one.isDirect && mayBeData(one),
      );
      return (
        pointer && {
          weight: isPlain(pointer) && isOwn ? Weight.badPointer : Weight.unusual,
          reason: `its ${pointerWords(pointer)}`,
          hint: `If the kernel uses that pointer, the device cannot reach it. ${cure(call, pointer)}`,
          links: [],
        }
      );
    };
}
