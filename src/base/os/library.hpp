// Shared libraries that are loaded while the program runs.
#pragma once

#include <string>

namespace wick::os {

/// False in a self-contained build for any system but Linux with glibc, which plug-ins need.
bool can_open_libraries();

/// Loads a library for good, by path or by name. On failure it gives null and sets `reason`.
void* open_library(const std::string& name, std::string& reason);

/// Null if there is none.
void* find_symbol(void* library, const char* name);

/// The folder of the shared library or the program that this code is in. It is empty in a
/// self-contained build, which may have been loaded from memory or from a cache.
std::string own_folder();

}  // namespace wick::os
