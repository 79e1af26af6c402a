#pragma once

// Notes that the calling thread is about to end the process by this signal. No other thread then exits ahead of it.
void ending_by_signal(const char *name);

// For another thread, after that. Returns only if the process has not ended after all.
void ending_wait_for_signal(void);
