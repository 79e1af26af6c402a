#include "demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace cutrace {

std::string Demangle(const std::string &name) {
  // Without the prefix, a function called `f` would be read as the type `float`.
  if (name.compare(0, 2, "_Z") != 0 || name.find('\0') != std::string::npos) return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                          &std::free);
  return plain ? plain.get() : name;
}

}  // namespace cutrace
