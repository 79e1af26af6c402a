import test from 'ava';
import { commandWithoutSecrets } from '../../dist/trace/secrets.js';
import { secretCases } from './secret-cases.js';

for (const [command, kept] of secretCases) {
  test(`keeps ${kept.join(' ')}`, (t) => t.deepEqual(commandWithoutSecrets(command), kept));
}
