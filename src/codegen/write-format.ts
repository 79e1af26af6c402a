/**
 * Writes trace_format.h, for the recorder and the addon. The build runs it:
 *
 *     node dist/codegen/write-format.js DIRECTORY
 */

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDefinitions } from './wrappers/format.js';

const notice = '// Generated from src/trace by src/codegen/write-format.ts.';

const [directory = '.'] = process.argv.slice(2);
mkdirSync(directory, { recursive: true });
writeFileSync(join(directory, 'trace_format.h'), `${[notice, '#pragma once', ...formatDefinitions()].join('\n')}\n`);
