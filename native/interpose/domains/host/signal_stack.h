// A thread whose stack has overflowed can take a signal only on an alternate stack. One that has none is lent one, of
// which sigaltstack says nothing.
#pragma once

#include <stddef.h>

void signal_stack_lend(void);
void signal_stack_take_back(void);

// What is left of the alternate stack that the calling thread is on, ours or the program's; SIZE_MAX if it is on none.
size_t signal_stack_room(void);
