/** Commands, with `|` between their words, and what is kept of them. The recorder and the reader must agree on these. */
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
  'bash|-lc|export KEY=SECRET; app --password   SECRET --use-auth-token --max-tokens 9',
  '-H|Authorization: Bearer SECRET',
  '--config|{"token": SECRET, "n": 1}',
  '--api-keys|SECRET|--tokens=SECRET|--authkey|SECRET|--dbpass=SECRET|--secret-key-base|SECRET',
  'curl|-u|me:SECRET|--user=me:SECRET|wandb.api_key|SECRET|Bearer SECRET|Bearer|SECRET',
  'sh|-c|curl -u me:SECRET -H "X-Id: Bearer SECRET"; app --api-keys SECRET wandb.api_key SECRET',
  'sh|-c|APP_KEY_BASE=SECRET app --no-auth a.py --max-tokens 4k',
];

const ordinary = [
  'train.py|--max-tokens|512|--tokenizer=gpt2|--token-file|t.txt|--use-auth-token|--monkey|3|--bypass=1',
  'tcp://node1:29500|task-a-rather-long-name-for-a-run|--tokenizer|NAME|--key=|hf_home||the key is here',
  '--no-auth|train.py|--tokenizer|x|--max-tokens=-1|max_new_tokens|1e6|--add-special-tokens|False|{"max_tokens": 5}',
  'python|-u|train.py|-u|1000:1000|server.key|out|hf_token|lr=1|--api-base|x|http://host:80/a@b|http://[::1]:80/a@b',
];

export const secretCases = [
  ...secrets.map((line) => [line, line.replaceAll('SECRET', '***')]),
  ...ordinary.map((line) => [line, line]),
  [`login|hf_${'a1'.repeat(17)}|sk-proj-${'x'.repeat(24)}`, 'login|***|***'],
  [`id ghp_${'x'.repeat(20)} and AKIA${'A'.repeat(16)}|eyJ${'abcdefgh.'.repeat(2)}xyz`, 'id *** and ***|***'],
  ['--password=two words|--secret|two words', '--password=***|--secret|***'],
  [`sh|-c|app --secret 'two words' PASS="three more words" -v`, 'sh|-c|app --secret *** PASS=*** -v'],
  ['postgres://ada:a/b+c@db/x|s3://id:/a@b@bucket/c', 'postgres://***@db/x|s3://***@bucket/c'],
  ['s3://ada:p@ss@bucket/a@b', 's3://***@bucket/a@b'],
].map((pair) => pair.map((line) => line.split('|')));
