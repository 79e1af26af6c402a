// Takes the records that leave the window, in order of their start, and keeps what later calls may rest
// on. It knows of no function: what to keep of each is in its Keeping.
#pragma once

#include "log/window/taken.h"

// The state of the thread with this id.
Resource *keeper_thread(uint32_t id);

// Records that start before this time are all kept.
void keeper_hold_until(uint64_t hold_until);

// A call that has returned, or a mark. `following` are the records after it in its chunk.
void keeper_take(Resource *thread, const Record *record, WireReader following);

// A call that is still open, and has calls beneath it that leave the window. keeper_return completes it.
void keeper_take_open(Resource *thread, const Record *record, struct Chunk *chunk, uint32_t offset);
void keeper_return(Kept *kept, const Record *record);

// Ends a cut, while its chunks can still be read.
void keeper_finish(void);

// What has left the window so far.
Progress keeper_progress(void);
