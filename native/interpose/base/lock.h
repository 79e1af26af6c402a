// The one lock, for rare work: definitions, new chunks, new threads. It is recursive, and holds signals. Never hold it
// across a call into CUDA or the dynamic loader (dlsym, dladdr, dl_iterate_phdr), whose own locks are held around calls
// to us.
#pragma once

void recorder_lock(void);
void recorder_unlock(void);
