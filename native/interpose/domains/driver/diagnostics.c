#include "domains/driver/diagnostics.h"

#include <limits.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/lock.h"
#include "base/objects.h"
#include "base/spare_stack.h"
#include "base/system.h"
#include "base/wire.h"
#include "calls/ask.h"
#include "calls/messages.h"
#include "calls/pause.h"
#include "log/definitions.h"
#include "log/options.h"
#include "session/process.h"
#include "trace_format.h"

// CUcoredumpSettings
enum { ON_EXCEPTION = 1, LIGHTWEIGHT = 3, USER_TRIGGER = 4, DUMP_FILE = 5, DUMP_PIPE = 6, FLAGS = 7 };

// All but the code as it was loaded, the registers and the parameters. A dump with constant memory was cut short.
// Skipping the abort too would let the program go on, and the driver can then lose the fault.
enum { SKIP_IMAGES_AND_MEMORY = 1 | 2 | 4 | 8 | 32, SKIP_ABORT = 16 };

// The driver takes no longer path.
enum { MAX_DUMP_PATH = 1024 };

// The driver ends what it logs of a failure with the result and the function, which the trace has anyway.
static void hear(UNUSED void *data, UNUSED int level, char *text, size_t size) {
  static const char echo[] = "Returning ";
  if (text && strncmp(text, echo, strlen(echo)) != 0) message_hear(text, size);
}

// The driver refuses to change what a CUDA_COREDUMP_ variable has set, so the user's own settings hold.
static bool set(Thread *thread, int setting, const void *value, size_t size) {
  return ASK(thread, cuCoredumpSetAttributeGlobal, setting, word_of(value), word_of(&size)) == RESULT_SUCCESS;
}

static bool get(Thread *thread, int setting, void *value, size_t size) {
  return ASK(thread, cuCoredumpGetAttributeGlobal, setting, word_of(value), word_of(&size)) == RESULT_SUCCESS;
}

// Beside the raw file. The driver reads % as the start of a placeholder.
static void set_path(Thread *thread, int setting, const char *extension) {
  char path[MAX_DUMP_PATH];
  size_t length = 0;
  recorder_lock();
  const char *parts[] = {process_output_directory(), "/", process_id(), extension};
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    for (const char *at = parts[i]; *at && length < sizeof path - 2; at++) {
      if (*at == '%') path[length++] = '%';
      path[length++] = *at;
    }
  }
  recorder_unlock();
  path[length] = 0;
  if (length < sizeof path - 2) set(thread, setting, path, length + 1);
}

static void ask_for_dumps(Thread *thread) {
  const bool yes = true;
  const unsigned flags = SKIP_IMAGES_AND_MEMORY;
  unsigned others;
  set_path(thread, DUMP_FILE, ".cudacore");
  // Early drivers have one switch in place of the flags.
  if (!set(thread, FLAGS, &flags, sizeof flags) && !get(thread, FLAGS, &others, sizeof others))
    set(thread, LIGHTWEIGHT, &yes, sizeof yes);
  if (options.gpu_dump_pipe) {
    set_path(thread, DUMP_PIPE, ".pipe");
    set(thread, USER_TRIGGER, &yes, sizeof yes);
  }
  set(thread, ON_EXCEPTION, &yes, sizeof yes);
}

// Says what the driver will really do, whoever asked for it.
static void define_dump(Thread *thread) {
  char file[MAX_DUMP_PATH + 1] = "", pipe[MAX_DUMP_PATH + 1] = "";
  bool is_on = false, has_trigger = false;
  unsigned flags = 0;
  bool is_known = get(thread, ON_EXCEPTION, &is_on, sizeof is_on) && get(thread, DUMP_FILE, file, MAX_DUMP_PATH);
  get(thread, FLAGS, &flags, sizeof flags);
  if (get(thread, USER_TRIGGER, &has_trigger, sizeof has_trigger) && has_trigger && options.gpu_dump)
    get(thread, DUMP_PIPE, pipe, MAX_DUMP_PATH);
  const char *problem = !is_known ? "this driver cannot be asked for a GPU dump"
                        : !is_on  ? "the driver will not take a GPU dump, as with CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0"
                                  : "";
  if (*problem) system_warn("%s", problem);
  if (is_on && options.gpu_dump && flags & SKIP_ABORT)
    system_warn("with skip_abort in CUDA_COREDUMP_GENERATION_FLAGS, the program may never be told of a fault");

  size_t size = strlen(file) + strlen(pipe) + strlen(problem) + GPU_DUMP_FIELD_PROBLEM * WIRE_MAX_FIELD;
  uint8_t *at = definition_begin(DEFINITIONS_FIELD_GPU_DUMP, size);
  if (!at) return;
  at = wire_string(wire_string(at, GPU_DUMP_FIELD_FILE, file), GPU_DUMP_FIELD_PIPE, pipe);
  definition_commit(wire_string(at, GPU_DUMP_FIELD_PROBLEM, problem));
}

static void prepare_dump(void *thread) {
  if (options.gpu_dump) ask_for_dumps(thread);
  define_dump(thread);
}

void prepare_diagnostics(Thread *thread) {
  PRESERVE_ERRNO;
  // The driver calls every callback that is registered, and goes on writing CUDA_LOG_FILE and its own buffer.
  void *handle = NULL;
  ASK(thread, cuLogsRegisterCallback, (uintptr_t)hear, 0, word_of(&handle));
  if (options.gpu_dump || option_is_on("CUDA_ENABLE_COREDUMP_ON_EXCEPTION")) on_spare_stack(prepare_dump, thread);
}

static bool is_debugger(const Object *object, UNUSED void *context) { return strstr(object->name, "libcudadebugger."); }

// To dump, the driver's event thread loads the debugger's library, which first asks for the driver's tables. A copy
// between device buffers that the program begins before that has attached crashes in it, and there is then no dump.
// The pause runs out only where the dump fails and the driver does not abort.
void notice_dumper(HOOK) {
  static const uint64_t pause_ns = 10000000000;
  static atomic_flag has_paused = ATOMIC_FLAG_INIT;
  if (!options.gpu_dump || call->thread->calls.callback_depth) return;
  PRESERVE_ERRNO;
  char name[16] = "";
  Object debugger;
  prctl(PR_GET_NAME, name);
  if (strcmp(name, "cuda-EvtHandlr") != 0 || !object_search(is_debugger, NULL, &debugger)) return;
  if (!atomic_flag_test_and_set(&has_paused)) pause_calls(pause_ns);
}
