/** The CUresult values that the model reasons about. */
import { driver } from '../../api/domains.js';

export const SUCCESS = 0;
export const INVALID_VALUE = 1;
export const OUT_OF_MEMORY = 2;
export const NOT_INITIALIZED = 3;
/** Also the value of the runtime's cudaErrorCudartUnloading. */
export const DEINITIALIZED = 4;
export const DEVICE_UNAVAILABLE = 46;
export const INVALID_DEVICE = 101;
export const INVALID_CONTEXT = 201;
export const PEER_ACCESS_UNSUPPORTED = 217;
export const INVALID_HANDLE = 400;
export const ILLEGAL_STATE = 401;
export const NOT_FOUND = 500;
export const NOT_READY = 600;
export const ILLEGAL_ADDRESS = 700;
export const LAUNCH_OUT_OF_RESOURCES = 701;
export const PEER_ACCESS_ALREADY_ENABLED = 704;
export const PEER_ACCESS_NOT_ENABLED = 705;
export const CONTEXT_IS_DESTROYED = 709;
export const ASSERT = 710;
export const ALREADY_REGISTERED = 712;
export const NOT_REGISTERED = 713;
export const COOPERATIVE_LAUNCH_TOO_LARGE = 720;
export const NOT_SUPPORTED = 801;
export const CAPTURE_UNSUPPORTED = 900;
export const CAPTURE_INVALIDATED = 901;
export const CAPTURE_MERGE = 902;
export const CAPTURE_UNMATCHED = 903;
export const CAPTURE_UNJOINED = 904;
export const CAPTURE_ISOLATION = 905;
export const CAPTURE_IMPLICIT = 906;
export const CAPTURED_EVENT = 907;
export const CAPTURE_WRONG_THREAD = 908;
export const STREAM_DETACHED = 917;

const stickyFaults: ReadonlySet<number> = new Set(driver.faults);

/** A fault on the device, which every later call repeats until the process ends. */
export function isStickyFault(result: number): boolean {
  return stickyFaults.has(result);
}

export function isCaptureError(result: number): boolean {
  return result >= CAPTURE_UNSUPPORTED && result <= CAPTURE_WRONG_THREAD;
}

/** Not-ready is an answer, and a call that never returned has none. */
export function isFailure(result: number): boolean {
  return result > SUCCESS && result !== NOT_READY;
}
