#include <wick/dtype.hpp>

#include <algorithm>
#include <array>
#include <ostream>

#include "base/dtypes.hpp"
#include "base/fail.hpp"

namespace wick {
namespace {

struct Description {
  std::string_view name;
  std::int64_t size = 0;
};

constexpr auto kDescriptions = [] {
  std::array<Description, 30> by_code{{
      {"uint8", 1},
      {"int8", 1},
      {"int16", 2},
      {"int32", 4},
      {"int64", 8},
      {"float16", 2},
      {"float32", 4},
      {"float64", 8},
      {"complex32", 4},
      {"complex64", 8},
      {"complex128", 16},
      {"bool", 1},
  }};
  by_code[15] = {"bfloat16", 2};
  by_code[27] = {"uint16", 2};
  by_code[28] = {"uint32", 4};
  by_code[29] = {"uint64", 8};
  return by_code;
}();

const Description& describe(DType dtype) {
  const auto code = static_cast<std::size_t>(dtype);
  if (code >= kDescriptions.size() || kDescriptions[code].size == 0) {
    fail(ErrorKind::DType, "{} is not the code of a dtype", code);
  }
  return kDescriptions[code];
}

}  // namespace

std::int64_t element_size(DType dtype) { return describe(dtype).size; }

std::string_view to_string(DType dtype) { return describe(dtype).name; }

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << to_string(dtype); }

DType promote_types(DType a, DType b) {
  if (a == b) return a;
  if (category(a) < category(b)) std::swap(a, b);
  if ((is_wide_unsigned(a) || is_wide_unsigned(b)) && !is_floating_point(a))
    fail(ErrorKind::DType, "{} and {} have no common dtype: cast one of them first", a, b);
  if (is_complex(a) && is_floating_point(b)) b = complex_dtype(b);
  if (a == b || category(a) != category(b)) return a;
  if (element_size(a) != element_size(b)) return element_size(a) > element_size(b) ? a : b;
  // Neither holds the other: uint8 with int8, or float16 with bfloat16.
  return is_floating_point(a) ? DType::Float32 : DType::Int16;
}

}  // namespace wick
