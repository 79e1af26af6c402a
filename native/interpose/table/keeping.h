// What a window must keep of a function's calls. src/codegen/wrappers/keeping.ts derives it from the roles and traits
// of the function's row.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What a value names. Values in different spaces have nothing to do with each other.
typedef enum {
  SPACE_NONE,
  SPACE_TEXT,
  SPACE_CHOICE,  // an enum, which tells one setting of an object from another
  // These exist only in what the window keeps of the past.
  SPACE_PROCESS,
  SPACE_THREAD,
  SPACE_RANGE,
  SPACE_SETTING,
  SPACE_HOLD,  // a reference to an object, a push of a context or a range, or a captured call
  SPACE_CAPTURE,
  SPACE_CAPTURED_STREAM,
  SPACE_CAPTURED_EVENT,
  SPACE_DEVICE,
  SPACE_NODE,  // a part of the first object that the call names
  // The dead ones of these are remembered.
  SPACE_MEMORY,
  SPACE_RESERVATION,
  SPACE_BLOCK,  // an allocator's, inside memory
  SPACE_CONTEXT,
  SPACE_STREAM,
  SPACE_EVENT,
  SPACE_OTHER,  // and up: one for each further type of handle
} Space;

typedef enum { LIFE_NONE, LIFE_BEGINS, LIFE_ENDS } Life;

// The values of the trait `keeps`, which src/api/traits.ts explains.
typedef enum {
  KEEPS_NOTHING,
  KEEPS_FIRST,
  KEEPS_LOOKUP,
  KEEPS_REFERENCE,
  KEEPS_SETTING,
  KEEPS_COUNT,
  KEEPS_RETAIN,
  KEEPS_RELEASE,
  KEEPS_RESET,
  KEEPS_PUSH,
  KEEPS_POP,
  KEEPS_SWITCH,
  KEEPS_BEGIN_CAPTURE,
  KEEPS_JOIN_CAPTURE,
  KEEPS_END_CAPTURE,
} Keeps;

typedef struct Keeping {
  uint8_t life;
  uint8_t keeps;
  // Parameters, or NO_PARAM.
  uint8_t subject;  // the object that the call makes, finds or ends
  uint8_t size;     // its bytes, times `rows`
  uint8_t rows;
  uint8_t memory;  // an address that it gives out beside its subject
  uint8_t stream;  // in which it can be captured
  uint8_t peer;    // with which it sends or receives
  bool dies_with_context;
  bool copies;  // it takes the present contents of the objects that it is given
  bool launches;
  bool waits;
  uint8_t column_count;
  const uint8_t *spaces;  // of each parameter, and then of each column of its items
} Keeping;
