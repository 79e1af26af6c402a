// Logs a crash as a call.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

const char *note_signal_name(int number);

// May change the context. A crash in Python's interpreter has most likely left its frames whole, so they are read
// unless `is_careful`, and that may fault.
void note_crash(int number, const siginfo_t *info, ucontext_t *context, bool is_careful);
