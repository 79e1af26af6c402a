// What the driver can tell besides its results: its log, and a core dump of the GPU.
#pragma once

#include "calls/hook.h"
#include "threads/thread.h"

// Once in a process, after cuInit has succeeded: before that, setting up a dump crashes the driver.
void prepare_diagnostics(Thread *thread);

void notice_dumper(HOOK);
