import test from 'ava';
import { commandWithoutSecrets } from '../../dist/trace/secrets.js';

const blanked = (line) => commandWithoutSecrets(line.split('|')).join('|');

const secrets = [
  '--hf-token|SECRET|--lr|1',
  '--key=SECRET',
  '-password|SECRET',
  '--db.passwd=SECRET',
  'env|AWS_ACCESS_KEY=SECRET|app',
  '+wandb.apiKey=SECRET',
  '--data=postgres://SECRET@db/x',
  'https://host/file?X-Amz-Signature=SECRET&v=2',
  'sh|-c|HF_TOKEN=SECRET app --api-key SECRET --steps 3',
  '-H|Authorization: Bearer SECRET',
  '--config|{"token": SECRET, "n": 1}',
];
for (const line of secrets) {
  test(`blanks ${line}`, (t) => t.is(blanked(line), line.replaceAll('SECRET', '***')));
}

test('blanks a token by its shape, a password with spaces, and all of a login', (t) => {
  t.is(blanked(`login|hf_${'a1'.repeat(17)}|sk-proj-${'x'.repeat(24)}`), 'login|***|***');
  t.is(blanked('--password=two words|--secret|two words'), '--password=***|--secret|***');
  t.is(blanked('s3://ada:p@ss@bucket/a@b'), 's3://***@bucket/a@b');
});

test('leaves other arguments alone', (t) => {
  const line =
    'train.py|--max-tokens|512|--tokenizer=gpt2|--token-file|t.txt|--use-auth-token|--monkey|3|--bypass=1|tcp://node1:29500|task-a-rather-long-name-for-a-run';
  t.is(blanked(line), line);
});
