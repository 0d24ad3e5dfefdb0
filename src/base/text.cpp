// Linking libfmt would add a shared library to every program that carries Wick.
#define FMT_HEADER_ONLY 1

#include "base/text.hpp"

#include <fmt/format.h>

#include "base/for_models.hpp"

namespace wick {

WICK_FOR_MODELS std::string format_erased(fmt::string_view pattern, fmt::format_args args) {
  return fmt::vformat(pattern, args);
}

}  // namespace wick
