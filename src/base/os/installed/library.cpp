#include "base/os/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace wick::os {

bool can_open_libraries() { return true; }

void* open_library(const std::string& name, std::string& reason) {
  // A fully static program would give a plug-in a second C library. It does not find this symbol,
  // and its linker does not warn of it.
  const auto load = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_DEFAULT, "dlopen"));
  if (load == nullptr) {
    reason = "this program is linked statically, so it cannot load a library";
    return nullptr;
  }
  void* library = load(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) reason = dlerror();
  return library;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

std::string own_folder() {
  Dl_info info{};
  link_map* image = nullptr;
  const bool in_library = dladdr1(reinterpret_cast<void*>(&own_folder), &info,
                                  reinterpret_cast<void**>(&image), RTLD_DL_LINKMAP) != 0 &&
                          image->l_name[0] != '\0';
  std::error_code ignored;
  return std::filesystem::canonical(in_library ? image->l_name : "/proc/self/exe", ignored)
      .parent_path();
}

}  // namespace wick::os
