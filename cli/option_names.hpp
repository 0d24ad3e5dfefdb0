#pragma once

#include <string>

namespace wick::cli {

/// Turns the library's "the option header_line" into the program's "--header-line".
std::string with_flag_names(std::string message);

}  // namespace wick::cli
