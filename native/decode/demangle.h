#pragma once

#include <string>

namespace cutrace {

// A C++ symbol as it is written in source. Any other name is returned as it is.
std::string Demangle(const std::string &name);

}  // namespace cutrace
