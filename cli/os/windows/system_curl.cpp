#include "os/system_curl.hpp"

#include <windows.h>

#include <initializer_list>

namespace wick::cli {

void* find_curl_function(const char* name) {
  static const HMODULE kLibrary = []() -> HMODULE {
    for (const wchar_t* file : {L"libcurl.dll", L"libcurl-x64.dll", L"libcurl-4.dll"}) {
      // This searches the program's folder and the system's, and never the current one.
      if (HMODULE library = LoadLibraryExW(file, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS))
        return library;
    }
    return nullptr;
  }();
  return kLibrary != nullptr ? reinterpret_cast<void*>(GetProcAddress(kLibrary, name)) : nullptr;
}

}  // namespace wick::cli
