/** Blanks what looks like a token, a key or a password. The reader does it, so no output and no packed copy has one. */

const BLANK = '***';

const SINGULAR =
  '(?:(?:token|key|pass|pwd|secret|passw(?:or)?d|passphrase|credentials?|authorization|signature)(?<!(?:mon|hot|tur|hoc)key|(?:by|com|low|high|band|multi)pass)|(?<![a-z])(?:auth|sig))';
const PLURAL = '(?:token|key|secret|password)s';
const FORM = '(?:[_-](?:base|base64|b64|hex|value|string))?';
const IN_VALUE = String.raw`[^\s"'&;,}]`;
const VALUE = `(?:"[^"]*"|'[^']*'|${IN_VALUE}+)`;
/** A short number, as `512` or `4k`, or a truth value. */
const SETTING = String.raw`(?:-?\d[\d._e]{0,11}[kmb]?|true|false)(?!${IN_VALUE})`;

/** The end of a name in any style, as `--hf-token` or `wandb.apiKeys`, up to its value. `--max-tokens 512` is no secret. */
function secretName(separator: string): string {
  return `(?:${SINGULAR}${FORM}${separator}|${PLURAL}${FORM}${separator}(?!${SETTING}))`;
}

/** A name whose value is the next word, as `--token` or `wandb.api_key`, but not `--no-auth` or a file. */
function secretWord(separator: string): string {
  const name = String.raw`[\w.-]{0,64}${secretName(separator)}`;
  const option = `(?=-)(?!-+(?:no|skip|disable|without)[_-])${name}`;
  const setting = String.raw`(?!-)(?=[\w-]{0,64}[._])(?![\w.-]{0,64}\.(?:key|sig)${separator})${name}(?!-|[+\w.-]*=)`;
  return `(?:${option}|${setting})`;
}

/** Up to the password in `-u user:password`. `1000:1000` is a user and a group. */
function login(separator: string): string {
  return String.raw`(?:-u|--user|--proxy-user)${separator}[^\s:/]{0,512}:(?!/|${SETTING})`;
}

/** These two are matched against the argument before, a zero and the argument. */
const SECRET_ARGUMENT = new RegExp(String.raw`^(?:${secretWord('\0')}|bearer\0)(?!--)`, 'i');
const LOGIN_ARGUMENT = new RegExp(`^(${login('\0')}).+`, 'is');
const SECRET_ASSIGNMENT = new RegExp(String.raw`^([+\w.-]*${secretName('=')}).+`, 'is');
/** Within a longer text, such as a shell's command, a header, a URL's query or JSON. */
const INNER_ASSIGNMENT = new RegExp(
  String.raw`(${secretName(`(?:=|["']?: ?)`)}(?:(?:Bearer|Basic) )?|(?<!\S)(?:${secretWord(' +')}(?!-)|${login('(?:=| +)')})|(?<![a-z])Bearer )${VALUE}`,
  'gi',
);
/** The second form has a slash in its password, which is told from a port and a path by not being a number. */
const URL_CREDENTIALS = /(:\/\/)(?:[^\s/]{1,512}|[^\s/:[]{0,512}:(?!\d+\/)[^\s@]{1,512}(?:@[^\s/]{0,512})?)@/g;
/** Tokens that say what they are: Hugging Face, OpenAI and the like, GitHub, GitLab, Slack, NVIDIA, AWS, Google, JWT. */
const KNOWN_TOKEN =
  /(?<![\w-])(?:hf_[A-Za-z0-9]{30,}|(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|nvapi-|AIza)[\w-]{20,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)/g;

/** For a text of the program's own, such as the name of an NVTX range, in which `key=1` is just a label. */
export function withoutCredentials(text: string): string {
  return text.includes('://') ? text.replace(URL_CREDENTIALS, `$1${BLANK}@`) : text;
}

export function withoutSecrets(text: string): string {
  return withoutCredentials(text).replace(INNER_ASSIGNMENT, `$1${BLANK}`).replace(KNOWN_TOKEN, BLANK);
}

export function commandWithoutSecrets(command: readonly string[]): string[] {
  return command.map((word, at) => {
    const before = command[at - 1] ?? '';
    const pair = `${before}\0${word}`;
    if (SECRET_ARGUMENT.test(pair)) return BLANK;
    if (LOGIN_ARGUMENT.test(pair)) return pair.replace(LOGIN_ARGUMENT, `$1${BLANK}`).slice(before.length + 1);
    const isScript = /^-[a-z]*c$/.test(before);
    return withoutSecrets(isScript ? word : word.replace(SECRET_ASSIGNMENT, `$1${BLANK}`));
  });
}
