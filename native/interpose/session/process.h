// Who this process is. All of these need the recorder lock.
#pragma once

enum { PROCESS_ID_SIZE = 96 };

// Chooses the id, HOST-PID-NONCE. Comes before the rest.
void process_identify(void);
const char *process_id(void);

// CUTRACE_OUTPUT as an absolute path, with its placeholders filled in.
const char *process_output_directory(void);

// Writes the Process definition and the properties that come from the environment.
void process_define(void);
