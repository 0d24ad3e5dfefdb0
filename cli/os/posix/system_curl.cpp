#include "os/system_curl.hpp"

#include <dlfcn.h>

#include <array>

namespace wick::cli {

void* find_curl_function(const char* name) {
  static void* const kLibrary = []() -> void* {
#ifdef __APPLE__
    // A bare name would also be looked for in the current folder.
    constexpr std::array kFiles{"/usr/lib/libcurl.4.dylib"};
#else
    constexpr std::array kFiles{"libcurl.so.4", "libcurl-gnutls.so.4"};
#endif
    for (const char* file : kFiles) {
      if (void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL)) return library;
    }
    return nullptr;
  }();
  return kLibrary != nullptr ? dlsym(kLibrary, name) : nullptr;
}

}  // namespace wick::cli
