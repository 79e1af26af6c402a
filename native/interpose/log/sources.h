// The sources that CUTRACE_WITHOUT can turn off, and what the trace says of each. Valid once the options have been
// read.
#pragma once

#include <stdbool.h>

#include "log/options.h"

static inline bool source_is_on(Source source) { return !(options.without & 1u << source); }

// Says in the trace why a source that is on sees less than all, as a phrase that lives for ever: "PyTorch 3.0 is not
// known". The first reason stays. It may come before the raw file does, and takes the recorder lock.
void source_note(Source source, const char *problem);

// Needs the recorder lock.
void sources_define(void);
