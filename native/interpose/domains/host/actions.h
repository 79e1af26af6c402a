// A handler of ours stands in for the default action of each signal that means a crash. It gives way to any action that
// the program sets, and returns with the default. To sigaction and signal, the action is the default.
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef void SignalHandler(int number, siginfo_t *info, void *context);

// Does nothing after the first time. False if it cannot be done.
bool actions_stand_in(SignalHandler *handler);

bool actions_stands_in_for(int number);

// Sets the real default action.
void actions_stand_down(int number);
