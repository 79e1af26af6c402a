// CUTRACE_ONLY_ON_FAILURE: a process that exits with 0 removes its file. One rank of many cannot know that the job
// succeeded, so it puts a file without calls in its place, which says who it was and how it ended.
#pragma once

// Call once the file has its name, and before it has a call.
void success_prepare(const char *directory, const char *name);

// Call once the header holds the exit. Safe in a signal handler.
void success_discard_calls(void);
