#pragma once

// Runs work that is done once and needs kilobytes of stack, such as dlopen or printf, on a stack of its own: the
// program's may be a coroutine's or a signal handler's. Signals are held meanwhile.
void on_spare_stack(void (*work)(void *), void *argument);
