// Makes driver calls and keeps count of them, so that a run can be judged without the recorder.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <initializer_list>
#include <mutex>
#include <type_traits>

// Guards all of the generator's state. A thread holds it except while it is inside the driver.
extern std::mutex stateLock;

namespace journal {

struct Entry;

// From now on a crash or a hang is reported, with the calls that led there.
void start(bool printCalls);
void nameThread(int number);
void nameAction(const char *name);
Entry *enter(const char *function, std::initializer_list<uint64_t> args);
void leave(Entry *entry, CUresult result);
// Queries are not counted.
uint64_t callCount();
uint64_t failureCount();
double now();
void printTotals();

template <class T>
uint64_t word(T value) {
  if constexpr (std::is_class_v<T>) {
    return 0;
  } else {
    return (uint64_t)value;
  }
}

template <class T>
struct Exactly {
  using Type = T;
};

template <class... Params>
bool invoke(const char *name, CUresult (*function)(Params...), typename Exactly<Params>::Type... args) {
  Entry *entry = enter(name, {word(args)...});
  stateLock.unlock();
  CUresult result = function(args...);
  stateLock.lock();
  leave(entry, result);
  return result == CUDA_SUCCESS;
}

}  // namespace journal

// True if the call succeeded, which is all that the generator ever learns from a result.
#define CALL(function, ...) journal::invoke(#function, function, ##__VA_ARGS__)
