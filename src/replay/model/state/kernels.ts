import { type Context, Resource } from './resources.js';

export class Kernel extends Resource {
  /** The dynamic shared memory that it has opted in to. A library's kernel shares this with its functions. */
  optIn: { bytes: number | undefined; readonly ofLibrary: boolean } | undefined = undefined;
  /** The contexts in which it has been launched. */
  launchedIn: readonly Context[] = [];
}
