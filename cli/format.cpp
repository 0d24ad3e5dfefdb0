// Linking libfmt would make the program depend on one more shared library.
#define FMT_HEADER_ONLY 1

#include "format.hpp"

#include <fmt/format.h>

namespace wick::cli {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace wick::cli
