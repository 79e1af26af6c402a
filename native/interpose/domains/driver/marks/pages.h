// The pinned page into which a context's streams write their marks. It is the recorder's own memory, only registered
// with the context, so it keeps no context alive and can still be read once that has died.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "calls/hook.h"
#include "threads/thread.h"

typedef struct {
  _Atomic uint32_t *words;
  uint64_t address;  // on the device
} MarkPage;

// For the current context, whose id no other has had. Returns the driver's result. Success leaves `page` as it was if
// another thread is busy making it, or there is no room for it.
int page_of_context(Thread *thread, uint64_t context, uint64_t id, MarkPage *page);

// Lets another context have the page.
void forget_page(HOOK, uint64_t context);
