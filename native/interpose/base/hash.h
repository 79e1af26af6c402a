// 64-bit hashes, good enough to stand for what they were made from.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

static inline uint64_t hash_pair(uint64_t first, uint64_t second) {
  __uint128_t product = (__uint128_t)(first ^ 0x9e3779b97f4a7c15) * (second ^ 0xd6e8feb86659fd93);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t load_bytes(const char *at, size_t size) {
  uint64_t word = 0;
  memcpy(&word, at, size);
  return word;
}

// Blocks are mixed with their place and summed, so no multiplication waits for another. The last one may overlap.
static ALWAYS_INLINE uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size) {
  const uint64_t stride = 0xa0761d6478bd642f;
  const char *at = size ? bytes : "", *end = at + size;
  uint64_t place = (size + 1) * stride;
  uint64_t sum = 0, first = 0, second = 0;
  if (size >= 16) {
    for (; end - at > 16; at += 16, place += stride) sum += hash_pair(load_bytes(at, 8) ^ place, load_bytes(at + 8, 8));
    at = end - 16;
  }
  if (size >= 8) {
    first = load_bytes(at, 8);
    second = load_bytes(end - 8, 8);
  } else if (size >= 4) {
    first = load_bytes(at, 4) << 32 | load_bytes(end - 4, 4);
  } else if (size) {
    first = load_bytes(at, 1) << 16 | load_bytes(at + size / 2, 1) << 8 | load_bytes(end - 1, 1);
  }
  return hash_pair(seed, sum + hash_pair(first ^ place, second));
}
