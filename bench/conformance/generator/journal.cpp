#include "journal.h"

#include <signal.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <map>

std::mutex stateLock;

namespace journal {

struct Entry {
  const char *function;
  const char *action;
  int thread;
  int result;
  double start;
  size_t argCount;
  uint64_t args[12];
};

namespace {

constexpr int kPending = -1;
constexpr size_t kRemembered = 60;
// Making a context can take seconds while other processes make theirs.
constexpr unsigned kPatienceSeconds = 12;

struct Total {
  uint64_t calls = 0;
  double seconds = 0;
};

bool printing;
uint64_t counted, failed, finished;
Entry recent[kRemembered];
Entry *lastEntered;
double alarmSet;
std::map<std::pair<const char *, int>, Total> totals;
thread_local Entry current = {"", "start", 0, 0, 0, 0, {}};

bool isQuery(const char *function) {
  return strstr(function, "Get") || strstr(function, "Query") || strstr(function, "IsCapturing");
}

bool isDeviceFault(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

void print(const char *label, const Entry &entry) {
  printf("%s\t%d\t%s\t%s\t", label, entry.thread, entry.action, entry.function);
  for (size_t i = 0; i < entry.argCount; i++) printf("%s%" PRIx64, i ? " " : "", entry.args[i]);
  printf("\t%d\n", entry.result);
}

[[noreturn]] void giveUp(const char *why) {
  for (uint64_t i = finished - std::min<uint64_t>(finished, kRemembered); i < finished; i++) {
    print("recent", recent[i % kRemembered]);
  }
  print(why, strcmp(why, "hung") == 0 && lastEntered ? *lastEntered : current);
  printTotals();
  _exit(1);
}

void onSignal(int number) {
  // Printing can block on a lock that the interrupted code holds.
  signal(SIGALRM, SIG_DFL);
  alarm(2);
  giveUp(number == SIGALRM ? "hung" : "crashed");
}

}  // namespace

void start(bool printCalls) {
  printing = printCalls;
  struct sigaction action = {};
  action.sa_handler = onSignal;
  action.sa_flags = SA_NODEFER | SA_RESETHAND;
  for (int number : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGALRM}) sigaction(number, &action, nullptr);
  alarm(kPatienceSeconds);
}

void nameThread(int number) { current.thread = number; }

void nameAction(const char *name) { current.action = name; }

Entry *enter(const char *function, std::initializer_list<uint64_t> args) {
  current.function = function;
  current.result = kPending;
  current.argCount = args.size();
  std::copy(args.begin(), args.end(), current.args);
  current.start = now();
  return lastEntered = &current;
}

void leave(Entry *entry, CUresult result) {
  entry->result = result;
  Total &total = totals[{entry->function, result}];
  total.calls++;
  total.seconds += now() - entry->start;
  if (!isQuery(entry->function)) {
    counted++;
    failed += result != CUDA_SUCCESS;
  }
  if (entry->start > alarmSet + 1) {
    alarmSet = entry->start;
    alarm(kPatienceSeconds);
  }
  if (printing) print("call", *entry);
  if (isDeviceFault(result)) giveUp("faulted");
  recent[finished++ % kRemembered] = *entry;
}

uint64_t callCount() { return counted; }

uint64_t failureCount() { return failed; }

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void printTotals() {
  for (const auto &[key, total] : totals) {
    printf("result\t%s\t%d\t%" PRIu64 "\t%.6f\n", key.first, key.second, total.calls, total.seconds);
  }
  printf("total\t%" PRIu64 "\t%" PRIu64 "\n", counted, failed);
  fflush(stdout);
}

}  // namespace journal
