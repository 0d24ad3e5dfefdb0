// A self-contained build loads nothing. It may itself have been loaded from memory, with no folder.
#include "base/os/library.hpp"

namespace wick::os {

bool can_open_libraries() { return false; }

void* open_library(const std::string& /*name*/, std::string& reason) {
  reason = "this build of Wick is self-contained";
  return nullptr;
}

void* find_symbol(void* /*library*/, const char* /*name*/) { return nullptr; }

std::string own_folder() { return {}; }

}  // namespace wick::os
