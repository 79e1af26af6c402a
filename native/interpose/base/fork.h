#pragma once

// Runs `void reset(void)` in the child of a fork, which starts a new file and so must forget every id. The parent's
// other threads may have been halfway through an update: drop shared structures without walking them. Per-thread state
// needs no reset, because the child's thread gets a new Thread.
#define RESET_AFTER_FORK(reset) \
  static void (*const reset##_hook)(void) __attribute__((used, section("cutrace_fork_hooks"))) = reset
