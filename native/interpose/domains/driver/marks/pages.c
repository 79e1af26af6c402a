#include "domains/driver/marks/pages.h"

#include <string.h>

#include "base/fork.h"
#include "base/lock.h"
#include "base/memory.h"
#include "calls/ask.h"
#include "log/sources.h"

enum { MAX_PAGES = 256, PAGE_BYTES = 4096 };
enum { REGISTER_DEVICE_MAP = 2, CAPTURE_MODE_RELAXED = 2, ATTRIBUTE_MEMORY_TYPE = 2 };

typedef struct {
  uint64_t context;  // 0 while free
  uint64_t id;
  bool is_busy;
  MarkPage page;
} Entry;

// Needs the recorder lock.
static Entry entries[MAX_PAGES];

static void forget_pages(void) { memset(entries, 0, sizeof entries); }
RESET_AFTER_FORK(forget_pages);

// An entry with this handle and another id is that of a context which has died.
static Entry *entry_for(uint64_t context) {
  Entry *vacant = NULL;
  for (Entry *entry = entries; entry < entries + MAX_PAGES; entry++) {
    if (entry->context == context) return entry;
    if (!vacant && !entry->context && !entry->is_busy) vacant = entry;
  }
  return vacant;
}

// A green context's memory is its primary context's, and stays registered when it dies. This query never fails.
static bool is_registered(Thread *thread, const void *memory) {
  int attribute = ATTRIBUTE_MEMORY_TYPE, type = 0;
  void *answer = &type;
  return ASK(thread, cuPointerGetAttributes, 1, word_of(&attribute), word_of(&answer), word_of(memory)) || type;
}

static int pin(Thread *thread, MarkPage *page) {
  if (!page->words || is_registered(thread, page->words)) page->words = memory_map(PAGE_BYTES);
  if (!page->words) return RESULT_SUCCESS;
  // A capture on any thread could forbid the call otherwise, and be spoilt by it.
  int mode = CAPTURE_MODE_RELAXED;
  int result = ASK(thread, cuThreadExchangeStreamCaptureMode, word_of(&mode));
  if (result) return result;
  result = ASK(thread, cuMemHostRegister_v2, word_of(page->words), PAGE_BYTES, REGISTER_DEVICE_MAP);
  ASK(thread, cuThreadExchangeStreamCaptureMode, word_of(&mode));
  return result ? result : ASK(thread, cuMemHostGetDevicePointer_v2, word_of(&page->address), word_of(page->words), 0);
}

int page_of_context(Thread *thread, uint64_t context, uint64_t id, MarkPage *page) {
  recorder_lock();
  Entry *entry = entry_for(context);
  bool is_free = entry && !entry->is_busy;
  bool is_ready = is_free && entry->context && entry->id == id && entry->page.address;
  if (is_ready) *page = entry->page;
  if (is_free && !is_ready) *entry = (Entry){context, id, true, {entry->page.words, 0}};
  recorder_unlock();
  if (!entry) source_note(SOURCE_MARKS, "the process has too many contexts");
  if (!is_free || is_ready) return RESULT_SUCCESS;

  MarkPage made = entry->page;
  int result = pin(thread, &made);
  recorder_lock();
  entry->page = made;
  entry->is_busy = false;
  recorder_unlock();
  if (made.address) *page = made;
  return result;
}

void forget_page(HOOK, uint64_t context) {
  if (call->result != RESULT_SUCCESS) return;
  recorder_lock();
  Entry *entry = entry_for(context);
  if (entry) entry->context = 0;
  recorder_unlock();
}
