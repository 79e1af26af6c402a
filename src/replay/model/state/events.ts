import type { Call } from '../../../trace/call.js';
import type { CapturePoint } from './captures.js';
import { type Context, type Point, Resource } from './resources.js';

export class Event extends Resource {
  /** Its latest record, and the place that this marks: in a stream, or in a capture. */
  record: Call | undefined = undefined;
  point: Point | undefined = undefined;
  captured: CapturePoint | undefined = undefined;
  /** It can be recorded out of the model's sight: by another process, or by a graph. */
  recordedUnseen = false;

  constructor(
    handle: number,
    created: Call | undefined,
    context: Context | undefined,
    /** Undefined for an adopted event. */
    readonly timed: boolean | undefined,
  ) {
    super('event', handle, created, context);
  }
}
