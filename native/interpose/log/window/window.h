// Keeps the raw file to the end of the run, and what that rests on. When it is full, the oldest part is cut off:
//
// 1. The keeper takes the records before the cut, and past_collect drops whatever nothing rests on any more.
// 2. All that is left is written to new chunks, as a checkpoint.
// 3. One store to the file's header makes that checkpoint the valid one. Until then nothing has been overwritten.
// 4. The chunks before the cut, and the checkpoint before, are free for use.
//
// A cut takes at least as many bytes as its checkpoint has, so its cost for each call does not grow with what is kept.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// What one writer's thread is doing, in ticks. It lasts as long as the process.
typedef struct Activity {
  _Atomic uint64_t progress;    // when a call that does something last succeeded
  _Atomic uint64_t open_since;  // when its outermost open call began, or 0
  struct Activity *next;
} Activity;

// Notes when a call reported a fault that every later call repeats.
void window_note_fault(uint64_t ticks);

// These need the recorder lock.
void window_watch(Activity *activity);

// Cuts the window if it is full or old enough, or if that is the only way to a chunk with room for `payload` bytes.
void window_tend(uint64_t payload);

// Cuts off the closed chunks that hold the oldest `bytes`, or all of them.
void window_cut(uint64_t bytes);
