#include <wick/scalar.hpp>

#include <cmath>
#include <cstring>

#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "base/visit_dtype.hpp"

namespace wick {
namespace {

template <class T>
T value_as(const Scalar& number) {
  if (!is_inexact(number.dtype())) return convert<T>(number.integer());
  return convert<T>(std::complex<double>(number.real(), number.imag()));
}

template <class T>
bool fits(const Scalar& number) {
  if constexpr (detail::ComplexNumber<T>) {
    using Part = typename T::value_type;
    return fits<Part>(number.real()) && fits<Part>(number.imag());
  } else if constexpr (std::same_as<T, bool>) {
    return true;
  } else if (number.imag() != 0) {
    return false;
  } else if constexpr (!std::integral<T>) {
    return !std::isfinite(number.real()) || std::isfinite(convert<double>(value_as<T>(number)));
  } else if (is_inexact(number.dtype())) {
    const double whole = std::trunc(number.real());
    return convert<double>(convert<T>(whole)) == whole;
  } else {
    // PyTorch lets uint8 take -1 for 255, down to -255, and the other unsigned dtypes likewise.
    const bool wraps = std::unsigned_integral<T> && number.integer() < 0;
    const Scalar size = wraps ? negated(number) : number;
    return convert<std::int64_t>(value_as<T>(size)) == size.integer();
  }
}

}  // namespace

void Scalar::reject_beyond_int64() const {
  fail(ErrorKind::Value, "the number {} overflows int64", static_cast<std::uint64_t>(integer_));
}

std::string to_string(const Scalar& scalar) {
  switch (category(scalar.dtype())) {
    case Category::Bool: return scalar.integer() != 0 ? "true" : "false";
    case Category::Integer: return std::to_string(scalar.integer());
    case Category::Float: return text("{}", scalar.real());
    default: return text("({}{:+}j)", scalar.real(), scalar.imag());
  }
}

Scalar negated(const Scalar& number) {
  if (is_complex(number.dtype())) return -value_as<std::complex<double>>(number);
  if (is_floating_point(number.dtype())) return -number.real();
  return static_cast<std::int64_t>(-static_cast<std::uint64_t>(number.integer()));
}

Scalar step_between(const Scalar& start, const Scalar& end, std::int64_t steps) {
  using Complex = std::complex<double>;
  const Complex step =
      (value_as<Complex>(end) - value_as<Complex>(start)) / static_cast<double>(steps);
  return is_complex(start.dtype()) || is_complex(end.dtype()) ? Scalar(step) : Scalar(step.real());
}

void check_fits(const Scalar& number, DType dtype) {
  if (!visit_dtype(dtype, [&]<class T>(T) { return fits<T>(number); })) {
    fail(ErrorKind::Value, "the number {} does not fit in {}", number, dtype);
  }
}

void store_scalar(void* element, DType dtype, const Scalar& number) {
  visit_dtype(dtype, [&]<class T>(T) {
    const T value = value_as<T>(number);
    std::memcpy(element, &value, sizeof value);
  });
}

}  // namespace wick
