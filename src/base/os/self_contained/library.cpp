// A self-contained build loads libraries only where there are plug-ins: on Linux with glibc.
#include "base/os/library.hpp"

#ifdef __GLIBC__
#include <dlfcn.h>
#endif

namespace wick::os {

#ifdef __GLIBC__

bool can_open_libraries() { return true; }

void* open_library(const std::string& name, std::string& reason) {
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) reason = dlerror();
  return library;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

#else

bool can_open_libraries() { return false; }

void* open_library(const std::string& /*name*/, std::string& reason) {
  reason = "this build of Wick loads no libraries";
  return nullptr;
}

void* find_symbol(void* /*library*/, const char* /*name*/) { return nullptr; }

#endif

std::string own_folder() { return {}; }

}  // namespace wick::os
