// Libraries that the loader binds past the recorder. Those opened with RTLD_DEEPBIND are bound to it after all; any
// other that may use CUDA makes the trace incomplete.
#pragma once

// Call when the program uses a handle of its own, which shows that the call that returned it is over.
void note_handle(void *handle);
