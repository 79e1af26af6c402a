/** Blanks what looks like a token, a key or a password. The reader does it, so no output and no packed copy has one. */

const BLANK = '***';

/** The last word of a name, in any style: `--hf-token`, `API_KEY`, `wandb.apiKey`. `--max-tokens` is no secret. */
const SECRET_WORD =
  '(?:token|(?:api|access|secret|private|(?<![a-z]))key|secret|passw(?:or)?d|passphrase|credentials?|authorization|signature|(?<![a-z])(?:pass|pwd|auth|sig))';
const VALUE = String.raw`"[^"]*"|'[^']*'|[^\s"'&;,}]+`;

const SECRET_OPTION = new RegExp(String.raw`^--?[\w.-]*${SECRET_WORD}$`, 'i');
const SECRET_ASSIGNMENT = new RegExp(String.raw`^([+\w.-]*${SECRET_WORD}=).+`, 'is');
/** Within a longer text, such as a shell's command, a header, a URL's query or JSON. */
const INNER_ASSIGNMENT = new RegExp(
  String.raw`(${SECRET_WORD}(?:=|["']?: ?)(?:(?:Bearer|Basic) )?|(?<!\S)--?[\w.-]{0,64}${SECRET_WORD} +(?!-))(?:${VALUE})`,
  'gi',
);
const URL_CREDENTIALS = /(:\/\/)[^\s/]{1,512}@/g;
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
    if (SECRET_OPTION.test(before) && !word.startsWith('--')) return BLANK;
    const isScript = /^-[a-z]*c$/.test(before);
    return withoutSecrets(isScript ? word : word.replace(SECRET_ASSIGNMENT, `$1${BLANK}`));
  });
}
