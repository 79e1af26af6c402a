// The source `samples`: where Python threads are while they are away from CUDA. docs/stacks.md says when they are
// taken.
#pragma once

// Call once a cuInit has succeeded, where watcher_add may be called.
void sampler_start(void);
