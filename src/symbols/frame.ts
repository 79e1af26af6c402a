import type { UInt } from '../base/numbers.js';
import type { AttributedFrame } from './location.js';

/** One frame of a stack, as users and the JSON outputs see it. */
export interface Frame {
  /** Demangled. */
  readonly function: string | null;
  readonly file: string | null;
  readonly line: UInt | null;
  /** The binary's path; null for Python. */
  readonly module: string | null;
  /** The return address within the module, in hex; null for Python. */
  readonly offset: string | null;
}

/** The stacks of one process, resolved on demand and cached by site. */
export interface Stacks {
  /** Innermost first: the native frames, with Python's in place of the interpreter's; then those of the site's caller. */
  stack(site: number): readonly Frame[];
  /** The frames of the call's own thread, with their origins and their mangled names. Not cached. */
  attributed(site: number): readonly AttributedFrame[];
  /** The innermost frame of the user's own code. */
  location(site: number): Frame | null;
  /** The same among the frames of the call's own thread. It tells apart the calls of one backward pass. */
  ownLocation(site: number): Frame | null;
  /** The autograd node that made the call, such as MulBackward0. */
  node(site: number): string | undefined;
  /** Whether `ownLocation` is the user's code indeed, rather than the nearest thing to it. */
  isUsers(site: number): boolean;
  /** The runtime function that the program called, where a static runtime's symbols tell it. */
  via(site: number): string | undefined;
}
