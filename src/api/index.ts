// This module parses the whole call table. Code on a command's start-up path imports the parts that it needs.
export { enumName } from './enums.js';
export { resultCode, resultName } from './results.js';
export { type EntryPoint, entryPoints } from './table.js';
export { traitsOf } from './traits.js';
