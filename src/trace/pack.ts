import type { PackOptions } from './packed/describe.js';
import { ProcessWriter } from './packed/process-writer.js';
import { fileHeader } from './packed/sections.js';
import type { Trace } from './process.js';
import { replaceFile } from './replace-file.js';

export type { PackOptions, TextKind } from './packed/describe.js';

export interface PackResult {
  readonly bytes: number;
  /** Logged calls. */
  readonly calls: number;
}

/** Writes all of a trace's processes to one packed file. A file already there is replaced only by a complete one. */
export function packTrace(trace: Trace, outputPath: string, options: PackOptions = {}): PackResult {
  return replaceFile(outputPath, (writeToFile) => {
    let bytes = 0;
    const write = (part: Uint8Array) => {
      writeToFile(part);
      bytes += part.length;
    };
    write(fileHeader());
    const writers = trace.processes.map((process, place) => new ProcessWriter(process, place, options, write));
    // With every outline in front, a file that is cut still names the processes that it has lost.
    for (const writer of writers) writer.writeOutline();
    let calls = 0;
    for (let writer = writers.shift(); writer; writer = writers.shift()) calls += writer.writeBody();
    return { bytes, calls };
  });
}
