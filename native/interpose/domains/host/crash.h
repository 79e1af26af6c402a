#pragma once

#include <signal.h>

// The handler that stands in for a signal's default action. Whatever goes wrong as it notes the crash, the process ends
// by that signal, with the registers and the siginfo that it would have had.
void crash_handle(int number, siginfo_t *info, void *context);
