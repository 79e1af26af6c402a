// The start of recording in a process image.
#pragma once

#include <stdbool.h>

// Creates the raw file unless that has been tried, and says whether it exists. Needs the recorder lock.
bool session_open(void);
