// 64-bit hashes, good enough to stand for what they were made from.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t hash_pair(uint64_t first, uint64_t second) {
  __uint128_t product = (__uint128_t)(first ^ 0x9e3779b97f4a7c15) * (second ^ 0xd6e8feb86659fd93);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
  const char *at = bytes;
  uint64_t words[2];
  hash = hash_pair(hash, size);
  if (size < sizeof words) {
    words[0] = words[1] = 0;
    for (size_t i = 0; i < size; i++) words[i / 8] = words[i / 8] << 8 | (uint8_t)at[i];
    return hash_pair(hash ^ words[0], words[1]);
  }
  const char *last = at + size - sizeof words;
  for (; at < last; at += sizeof words) {
    memcpy(words, at, sizeof words);
    hash = hash_pair(hash ^ words[0], words[1]);
  }
  memcpy(words, last, sizeof words);
  return hash_pair(hash ^ words[0], words[1]);
}
