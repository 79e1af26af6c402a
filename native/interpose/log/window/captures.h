// Stream captures, which keep every call that goes into their graph.
#pragma once

#include "log/window/taken.h"

// The capture that the call goes into, if any.
Resource *follow_capture(Taken *taken);

void begin_capture(Taken *taken);

// Any failure may have broken any capture. Returns whether there is one.
bool visit_captures(Taken *failed);

// Even a refused call ends the capture, if it is given the stream on which that began.
void end_capture(Taken *taken);
