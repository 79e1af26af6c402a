// Everything that the recorder keeps for one thread.
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/compiler.h"
#include "log/writer.h"
#include "threads/call_state.h"
#include "threads/stack_state.h"

typedef struct Thread {
  Writer writer;
  pthread_t handle;
  bool exiting;
  struct Thread *next;
  struct Thread *next_idle;

  // Both start as zeros and are discarded when the thread exits, so they must own no other memory.
  CallThreadState calls;
  StackThreadState stacks;
} Thread;

extern INTERNAL THREAD_LOCAL Thread *current_thread;

Thread *thread_start(void);

// NULL if no such thread has state. Needs the recorder lock.
Thread *thread_with_tid(uint32_t tid);

// The calling thread's state. The first use in a process creates the raw file. NULL if nothing can be recorded.
static inline Thread *thread_current(void) { return likely(current_thread) ? current_thread : thread_start(); }
