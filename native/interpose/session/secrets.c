#include "session/secrets.h"

#include <stdbool.h>
#include <string.h>

#include "base/compiler.h"
#include "base/wire.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define SPACES " \t\n\v\f\r"
#define IN_TOKEN LOWER UPPER DIGITS "_-"
#define IN_NAME IN_TOKEN "."

// The last word of a secret's name. The short ones must not end a longer word: `--monkey` is no key.
static const char *const endings[] = {"token",       "apikey",        "accesskey", "secretkey",  "privatekey",
                                      "secret",      "passwd",        "password",  "passphrase", "credential",
                                      "credentials", "authorization", "signature"};
static const char *const short_words[] = {"key", "pass", "pwd", "auth", "sig"};

// Tokens that say what they are: a prefix, and then at least so many of these characters.
static const struct {
  const char *prefix;
  const char *characters;
  size_t least;
} shapes[] = {
    {"hf_", LOWER UPPER DIGITS, 30}, {"sk-", IN_TOKEN, 20},         {"ghp_", IN_TOKEN, 20},
    {"gho_", IN_TOKEN, 20},          {"ghu_", IN_TOKEN, 20},        {"ghs_", IN_TOKEN, 20},
    {"ghr_", IN_TOKEN, 20},          {"github_pat_", IN_TOKEN, 20}, {"glpat-", IN_TOKEN, 20},
    {"xoxa-", IN_TOKEN, 20},         {"xoxb-", IN_TOKEN, 20},       {"xoxp-", IN_TOKEN, 20},
    {"xoxr-", IN_TOKEN, 20},         {"xoxs-", IN_TOKEN, 20},       {"nvapi-", IN_TOKEN, 20},
    {"AIza", IN_TOKEN, 20},          {"AKIA", UPPER DIGITS, 16},    {"ASIA", UPPER DIGITS, 16},
};

typedef struct {
  const char *start;
  const char *end;
} Secret;

static bool is_among(char character, const char *characters) { return character && strchr(characters, character); }

// Not strncasecmp, which follows the program's locale.
static bool spells(const char *at, const char *word) {
  while (*word && (*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at) == *word) at++, word++;
  return !*word;
}

// Where the word begins, if it ends at `end`.
static const char *word_before(const char *text, const char *end, const char *word) {
  size_t length = strlen(word);
  return (size_t)(end - text) >= length && spells(end - length, word) ? end - length : NULL;
}

static bool names_secret(const char *text, const char *end) {
  for (size_t i = 0; i < COUNT_OF(endings); i++) {
    if (word_before(text, end, endings[i])) return true;
  }
  for (size_t i = 0; i < COUNT_OF(short_words); i++) {
    const char *word = word_before(text, end, short_words[i]);
    if (word && (word == text || !is_among(word[-1], LOWER UPPER))) return true;
  }
  return false;
}

static bool follows_option(const char *text, const char *at) {
  while (at > text && is_among(at[-1], IN_NAME)) at--;
  return *at == '-' && (at == text || is_among(at[-1], SPACES));
}

static Secret value_at(const char *at) {
  const char *quote = is_among(*at, "\"'") ? strchr(at + 1, *at) : NULL;
  return (Secret){at, quote ? quote + 1 : at + strcspn(at, SPACES "\"'&;,}")};
}

// As in `--token VALUE`, `token=VALUE`, `"token": VALUE` and `Authorization: Bearer VALUE`, with `at` just past the
// name.
static Secret value_after_name(const char *text, const char *at) {
  if (!is_among(*at, " =:\"'") || !names_secret(text, at)) return (Secret){0};
  if (*at == ' ') {
    const char *value = at + strspn(at, " ");
    return follows_option(text, at) && *value != '-' ? value_at(value) : (Secret){0};
  }
  if (*at == '=') {
    at++;
  } else {
    if (*at != ':' && *++at != ':') return (Secret){0};
    at += at[1] == ' ' ? 2 : 1;
  }
  if (spells(at, "bearer ") || spells(at, "basic ")) at = strchr(at, ' ') + 1;
  return value_at(at);
}

static Secret url_credentials(const char *at) {
  if (strncmp(at, "://", 3) != 0) return (Secret){0};
  const char *end = memrchr(at + 3, '@', strcspn(at + 3, SPACES "/"));
  return end ? (Secret){at + 3, end} : (Secret){0};
}

// A JSON web token has three parts.
static Secret web_token(const char *at) {
  const char *end = at + 3;
  for (int part = 0; part < 2; part++) {
    size_t length = strspn(end, IN_TOKEN);
    if (length < 8 || end[length] != '.') return (Secret){0};
    end += length + 1;
  }
  return (Secret){at, end + strspn(end, IN_TOKEN)};
}

static Secret known_token(const char *text, const char *at) {
  if (at > text && is_among(at[-1], IN_TOKEN)) return (Secret){0};
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    size_t prefix = strlen(shapes[i].prefix);
    size_t length = strncmp(at, shapes[i].prefix, prefix) == 0 ? strspn(at + prefix, shapes[i].characters) : 0;
    if (length >= shapes[i].least) return (Secret){at, at + prefix + length};
  }
  return strncmp(at, "eyJ", 3) == 0 ? web_token(at) : (Secret){0};
}

static uint8_t *write_blank_after(uint8_t *at, const char *kept, const char *end) {
  return wire_raw(wire_raw(at, kept, (size_t)(end - kept)), "***", 3);
}

uint8_t *write_without_secrets(uint8_t *at, const char *text) {
  for (const char *next = text; *next;) {
    Secret secret = url_credentials(next);
    if (secret.start == secret.end) secret = value_after_name(text, next);
    if (secret.start == secret.end) secret = known_token(text, next);
    if (secret.start == secret.end) {
      *at++ = (uint8_t)*next++;
    } else {
      at = write_blank_after(at, next, secret.start);
      next = secret.end;
    }
  }
  return at;
}

uint8_t *write_argument_without_secrets(uint8_t *at, const char *argument, const char *previous) {
  const char *option_end = previous + strspn(previous, IN_NAME);
  bool is_option = *previous == '-' && !*option_end;
  if (is_option && names_secret(previous, option_end) && strncmp(argument, "--", 2) != 0)
    return write_blank_after(at, argument, argument);
  // In a shell's script a value ends at a space. In any other argument it goes to the end.
  bool is_script = is_option && !previous[1 + strspn(previous + 1, LOWER)] && option_end[-1] == 'c';
  const char *name_end = argument + strspn(argument, IN_NAME "+");
  if (!is_script && *name_end == '=' && name_end[1] && names_secret(argument, name_end))
    return write_blank_after(at, argument, name_end + 1);
  return write_without_secrets(at, argument);
}
