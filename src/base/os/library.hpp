// Shared libraries that are loaded while the program runs.
#pragma once

#include <string>

namespace wick::os {

/// False in a self-contained build. It has a C++ runtime of its own, whose strings and exceptions a
/// plug-in could not share.
bool can_open_libraries();

/// Loads a library for good, by path or by name. On failure it gives null and sets `reason`.
void* open_library(const std::string& name, std::string& reason);

/// Null if there is none.
void* find_symbol(void* library, const char* name);

/// The folder of the shared library or the program that this code is in.
std::string own_folder();

}  // namespace wick::os
