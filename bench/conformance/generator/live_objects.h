// What the generator remembers: which objects exist, and which of them it would be undefined behaviour to destroy.
// Nothing here says what a call should return.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <vector>

#include "journal.h"

size_t below(size_t limit);
void seedRandom(uint64_t seed);
inline bool chance(unsigned percent) { return below(100) < percent; }

template <class T>
T oneOf(std::initializer_list<T> values) {
  return values.begin()[below(values.size())];
}

// A stretch of the program. At its end, captures are ended, the device is drained and graphs are destroyed.
struct Episode {
  // The threads run at once instead of taking turns.
  bool overlapping = false;
  bool graphMemory = false;
  // How often an argument is chosen to be wrong, in percent.
  unsigned misuse = 0;
};
extern Episode episode;

inline bool misuse() { return chance(episode.misuse); }

struct Object {
  // The context that was current when it was made, if it dies with that.
  CUcontext owner = nullptr;
  // The thread whose running action has it.
  const void *borrower = nullptr;
  // The device or a graph may use it until the episode ends.
  bool held = false;
  bool alive = true;
};

// Reserves the object for this thread until its action ends, unless another thread has it.
bool borrow(const std::shared_ptr<Object> &object);
bool isAvailable(const Object &object);
void returnBorrowed();

template <class T>
class LiveSet {
 public:
  using Item = std::shared_ptr<T>;

  explicit LiveSet(size_t capacity) : capacity_(capacity) {}

  bool full() const { return items_.size() >= capacity_; }
  std::vector<Item> all() const { return items_; }

  Item add(CUcontext owner) {
    items_.push_back(std::make_shared<T>());
    items_.back()->owner = owner;
    borrow(items_.back());
    return items_.back();
  }

  // Borrows a random item that passes the test; null if there is none.
  template <class Test>
  Item pick(Test test) {
    size_t first = below(items_.size());
    for (size_t i = 0; i < items_.size(); i++) {
      const Item &item = items_[(first + i) % items_.size()];
      if (test(*item) && borrow(item)) return item;
    }
    return nullptr;
  }

  Item pick() {
    return pick([](const T &) { return true; });
  }

  Item pickIdle() {
    return pick([](const T &item) { return !item.held; });
  }

  // Mostly one of the given context's.
  Item pickNear(CUcontext context) {
    Item near = misuse() ? nullptr : pick([&](const T &item) { return !item.owner || item.owner == context; });
    return near ? near : pick();
  }

  template <class Test>
  void forgetIf(Test test) {
    for (const Item &item : items_) item->alive = item->alive && !test(*item);
    items_.erase(std::remove_if(items_.begin(), items_.end(), [](const Item &item) { return !item->alive; }),
                 items_.end());
  }

  void forget(const Item &gone) {
    forgetIf([&](const T &item) { return &item == gone.get(); });
  }

  void forgetOwnedBy(CUcontext context) {
    forgetIf([&](const T &item) { return item.owner == context; });
  }

  void releaseHolds() {
    for (const Item &item : items_) item->held = false;
  }

 private:
  size_t capacity_;
  std::vector<Item> items_;
};

template <class Raw>
struct Handle : Object {
  Raw handle{};
};

using Stream = Handle<CUstream>;
using Event = Handle<CUevent>;

// A module or a library.
struct Code : Object {
  CUmodule module = nullptr;
  CUlibrary library = nullptr;
};

struct Kernel : Handle<CUfunction> {
  std::shared_ptr<Code> code;
  bool contextFree = false;
};

// `dying` is other than pool memory that was freed in a stream, which takes effect at the next synchronisation.
enum class Memory { plain, managed, pinned, registered, pool, mapped, global, graph, dying };

struct Buffer : Object {
  Memory kind = Memory::plain;
  CUdeviceptr base = 0;
  size_t size = 0;
  // For a global, what defines it.
  std::shared_ptr<Code> code;
};

struct Array : Handle<CUarray> {
  size_t rowBytes = 0, height = 0, depth = 0;
};

extern LiveSet<Stream> streams;
extern LiveSet<Event> events;
extern LiveSet<Code> codes;
extern LiveSet<Kernel> kernels;
extern LiveSet<Buffer> buffers;
extern LiveSet<Array> arrays;

CUcontext currentContext();
