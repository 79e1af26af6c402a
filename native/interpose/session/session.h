// The start of recording in a process image.
#pragma once

#include <stdbool.h>

// Creates the raw file unless that has been tried, and says whether it exists. Needs the recorder lock.
bool session_open(void);

// Whether this process has called CUDA, and so has a file or failed to make one. It needs no lock.
bool session_was_tried(void);
