#include "live_objects.h"

#include <random>

Episode episode;
LiveSet<Stream> streams(10);
LiveSet<Event> events(10);
LiveSet<Code> codes(5);
LiveSet<Kernel> kernels(12);
LiveSet<Buffer> buffers(64);
LiveSet<Array> arrays(6);

namespace {
std::mt19937_64 generator;
thread_local std::vector<std::shared_ptr<Object>> borrowed;
}  // namespace

void seedRandom(uint64_t seed) { generator.seed(seed); }

size_t below(size_t limit) { return limit ? generator() % limit : 0; }

bool isAvailable(const Object &object) { return !object.borrower || object.borrower == &borrowed; }

bool borrow(const std::shared_ptr<Object> &object) {
  if (!isAvailable(*object)) return false;
  object->borrower = &borrowed;
  borrowed.push_back(object);
  return true;
}

void returnBorrowed() {
  for (const auto &object : borrowed) object->borrower = nullptr;
  borrowed.clear();
}

CUcontext currentContext() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}
