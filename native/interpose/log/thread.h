// Everything that the recorder keeps for one thread.
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/compiler.h"
#include "calls/thread_state.h"
#include "log/chunk.h"
#include "stacks/thread_state.h"

enum { THREAD_NAME_SIZE = 16 };

typedef struct Thread {
  Chunk *chunk;    // where records go; never NULL
  Chunk *retired;  // full chunks that are still held
  Chunk no_chunk;  // stands in, with no room, until the first record
  Chunk *counter_chunk;
  uint64_t *counters;
  uint32_t id;  // 0 while this structure waits for a new thread
  uint32_t tid;
  pthread_t handle;
  uint64_t start;
  bool exiting;
  bool orphaned;  // left over from before a fork; calls that were open then still refer to it
  char name[THREAD_NAME_SIZE];
  struct Thread *next;
  struct Thread *next_idle;

  // Both start as zeros and are discarded when the thread exits, so they must own no other memory.
  CallThreadState calls;
  StackThreadState stacks;
} Thread;

extern INTERNAL THREAD_LOCAL Thread *current_thread;

Thread *thread_start(void);

// The most threads that have been recorded at once.
size_t thread_peak_count(void);

// Picks up a name that the calling thread was given without pthread_setname_np.
void thread_refresh_name(Thread *thread);

// NULL if no such thread has state. Needs the recorder lock.
Thread *thread_with_tid(uint32_t tid);

// The calling thread's state. The first use in a process creates the raw file. NULL if nothing can be recorded.
static inline Thread *thread_current(void) { return likely(current_thread) ? current_thread : thread_start(); }
