// Written by src/codegen/update-table.ts; see docs/call-table.md.
import * as contexts from './contexts.js';
import * as copies from './copies.js';
import * as graphs from './graphs.js';
import * as interop from './interop.js';
import * as kernels from './kernels.js';
import * as memory from './memory.js';
import * as streams from './streams.js';
import * as textures from './textures.js';

export const families = [contexts, copies, graphs, interop, kernels, memory, streams, textures];
