// Tells `cutrace record` what no raw file can: that there should be one, or why there is none. A notice needs neither
// the disk nor a permission, never waits, and is dropped if nobody listens. src/record/notices.ts reads them.
#pragma once

void notice_recording(const char *file_name);
void notice_failure(int error);

// For a rank that exits without having called CUDA. It takes no lock.
void notice_idle(void);
