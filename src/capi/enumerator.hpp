#pragma once

#include <cstdint>
#include <string_view>

namespace wick::capi {

/// A value of an op's enumeration. A call may give either its code or its spelling.
struct Enumerator {
  std::int64_t code;
  std::string_view spelling;
};

}  // namespace wick::capi
