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
#define AFTER_VALUE SPACES "\"'&;,}"

// Each list is of words between spaces. A secret's name ends in one of the first three, and perhaps in a form.
static const char endings[] =
    "token key pass pwd secret passwd password passphrase credential credentials authorization signature";
static const char whole_words[] = "auth sig";
static const char plurals[] = "tokens keys secrets passwords";
static const char forms[] = "base base64 b64 hex value string";
static const char plain_words[] = "monkey hotkey turkey hockey bypass compass lowpass highpass bandpass multipass";
// An option that begins so takes no value.
static const char negations[] = "no skip disable without";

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
static bool spells_part(const char *at, const char *word, size_t length) {
  for (; length && (*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at) == *word; length--) at++, word++;
  return !length;
}

static bool spells(const char *at, const char *word) { return spells_part(at, word, strlen(word)); }

// Where a word of the list begins that ends at `end`.
static const char *word_before(const char *text, const char *end, const char *words) {
  for (const char *word = words; *word; word += strspn(word, " ")) {
    size_t length = strcspn(word, " ");
    if ((size_t)(end - text) >= length && spells_part(end - length, word, length)) return end - length;
    word += length;
  }
  return NULL;
}

static bool whole_word_before(const char *text, const char *end, const char *words) {
  const char *word = word_before(text, end, words);
  return word && (word == text || !is_among(word[-1], LOWER UPPER));
}

// A short number, as `512` or `4k`, or a truth value.
static bool is_setting(const char *value) {
  const char *digits = value + (*value == '-');
  size_t length = is_among(*digits, DIGITS) ? strspn(digits, DIGITS "._eE") : 0;
  const char *end = spells(value, "true") ? value + 4 : spells(value, "false") ? value + 5 : NULL;
  if (length > 0 && length <= 12) end = digits + length + is_among(digits[length], "kmbKMB");
  return end && (!*end || is_among(*end, AFTER_VALUE));
}

// Whether the name that ends at `end` makes a secret of the value. `--max-tokens 512` is none.
static bool names_secret(const char *text, const char *end, const char *value) {
  const char *form = word_before(text, end, forms);
  if (form && form > text && is_among(form[-1], "_-")) end = form - 1;
  if (word_before(text, end, plurals)) return !is_setting(value);
  return (word_before(text, end, endings) && !word_before(text, end, plain_words)) ||
         whole_word_before(text, end, whole_words);
}

// The start of the name that ends at `end`, if it is a word by itself.
static const char *name_before(const char *text, const char *end) {
  while (end > text && is_among(end[-1], IN_NAME)) end--;
  return end == text || is_among(end[-1], SPACES) ? end : NULL;
}

// Whether the word after a name is its value, as after `--token` or `wandb.api_key`, but not `--no-auth` or a file.
static bool takes_value(const char *name, const char *end, const char *value) {
  if (*name == '-') {
    const char *first = name + strspn(name, "-"), *first_end = first + strspn(first, LOWER UPPER);
    return !is_among(*first_end, "_-") || word_before(first, first_end, negations) != first;
  }
  return name + strcspn(name, "._") < end && !word_before(name, end, ".key .sig") && *value != '-' &&
         value[strspn(value, IN_NAME "+")] != '=';
}

// The password in `user:password`, if the name is that of an option for a login. `1000:1000` is a user and a group.
static const char *login_password(const char *name, const char *end, const char *value) {
  if (word_before(name, end, "-u --user --proxy-user") != name) return NULL;
  const char *colon = value + strcspn(value, SPACES ":/");
  return *colon == ':' && colon[1] && colon[1] != '/' && !is_setting(colon + 1) ? colon + 1 : NULL;
}

static Secret value_at(const char *at) {
  const char *quote = is_among(*at, "\"'") ? strchr(at + 1, *at) : NULL;
  return (Secret){at, quote ? quote + 1 : at + strcspn(at, AFTER_VALUE)};
}

// As in `--token VALUE` and `-u me:VALUE`, with `at` just past the name.
static Secret value_after_word(const char *text, const char *at) {
  const char *name = is_among(*at, " =") ? name_before(text, at) : NULL;
  if (!name || name == at) return (Secret){0};
  const char *value = at + (*at == '=' ? 1 : strspn(at, " "));
  const char *password = login_password(name, at, value);
  if (password) return value_at(password);
  bool is_secret = *at == ' ' && *value != '-' && names_secret(name, at, value) && takes_value(name, at, value);
  return is_secret ? value_at(value) : (Secret){0};
}

// As in `token=VALUE`, `"token": VALUE` and `Authorization: Bearer VALUE`, with `at` just past the name.
static Secret value_after_name(const char *text, const char *at) {
  const char *value = at + 1;
  if (*at == ' ') return whole_word_before(text, at, "bearer") ? value_at(value) : (Secret){0};
  if (*at != '=') {
    if (is_among(*at, "\"'")) value++;
    if (value[-1] != ':') return (Secret){0};
    value += *value == ' ';
  }
  if (!names_secret(text, at, value)) return (Secret){0};
  if (spells(value, "bearer ") || spells(value, "basic ")) value = strchr(value, ' ') + 1;
  return value_at(value);
}

static Secret url_credentials(const char *at) {
  if (strncmp(at, "://", 3) != 0) return (Secret){0};
  const char *end = memrchr(at + 3, '@', strcspn(at + 3, SPACES "/"));
  const char *colon = at + 3 + strcspn(at + 3, SPACES "/:[");
  if (!end && *colon == ':') {
    // What follows is a port, or else a password with a slash in it.
    size_t digits = strspn(colon + 1, DIGITS);
    const char *sign = colon + strcspn(colon, SPACES "@");
    if (*sign == '@' && !(digits && colon[1 + digits] == '/')) end = memrchr(sign, '@', strcspn(sign, SPACES "/"));
  }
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
    if (secret.start == secret.end) secret = value_after_word(text, next);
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
  if (!*option_end && strncmp(argument, "--", 2) != 0) {
    bool is_value = names_secret(previous, option_end, argument) && takes_value(previous, option_end, argument);
    if (is_value || word_before(previous, option_end, "bearer") == previous)
      return write_blank_after(at, argument, argument);
    const char *password = login_password(previous, option_end, argument);
    if (password) return write_blank_after(at, argument, password);
  }
  // In a shell's script a value ends at a space. In any other argument it goes to the end.
  bool is_script = is_option && !previous[1 + strspn(previous + 1, LOWER)] && option_end[-1] == 'c';
  const char *name_end = argument + strspn(argument, IN_NAME "+");
  if (!is_script && *name_end == '=' && name_end[1] && names_secret(argument, name_end, name_end + 1))
    return write_blank_after(at, argument, name_end + 1);
  return write_without_secrets(at, argument);
}
