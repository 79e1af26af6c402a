// The definitions that outlast their chunks: those of the process itself, and those that kept records refer to.
#pragma once

#include "base/wire_reader.h"
#include "log/chunk.h"

// Takes over what is still needed from the chunks `first` to `last`, and lets go of what no longer is.
void old_definitions_renew(Chunk *first, const Chunk *last, uint64_t cut);

// A Definitions message.
WireReader old_definitions(void);

bool is_old_definition(DefinitionsField kind, uint32_t id);
