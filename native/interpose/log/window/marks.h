// Marks that leave the window: open ranges, thread names and exits, and calls that a thread left.
#pragma once

#include "log/window/taken.h"

void take_mark(Taken *taken);
