#include "models/onnx/format/narrow_types.hpp"

#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <cmath>
#include <cstring>

#include "io/filling.hpp"
#include "io/float8.hpp"

namespace wick::onnx {
namespace {

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

/// The floats of 4 and 6 bits have a sign, subnormal numbers, and neither infinity nor NaN.
float decode_finite(int exponent_bits, int mantissa_bits, int code) {
  const int mantissa = code & ((1 << mantissa_bits) - 1);
  const int exponent = (code >> mantissa_bits) & ((1 << exponent_bits) - 1);
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const int significand = exponent == 0 ? mantissa : mantissa + (1 << mantissa_bits);
  const float magnitude =
      std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - bias - mantissa_bits);
  return (code >> (exponent_bits + mantissa_bits)) != 0 ? -magnitude : magnitude;
}

float decode(ElementType type, int code) {
  using detail::Float8;
  const auto byte = static_cast<std::uint8_t>(code);
  switch (type) {
    case ElementType::Float8E4M3FN: return decode_float8(Float8::E4M3FN, byte);
    case ElementType::Float8E4M3FNUZ: return decode_float8(Float8::E4M3FNUZ, byte);
    case ElementType::Float8E5M2: return decode_float8(Float8::E5M2, byte);
    case ElementType::Float8E5M2FNUZ: return decode_float8(Float8::E5M2FNUZ, byte);
    case ElementType::Float8E8M0: return decode_float8(Float8::E8M0, byte);
    case ElementType::Float6E2M3: return decode_finite(2, 3, code);
    case ElementType::Float6E3M2: return decode_finite(3, 2, code);
    case ElementType::Float4E2M1: return decode_finite(2, 1, code);
    default: break;
  }
  const int64_t wrap = code > integer_range(type).second ? 1 << stored_bits(type) : 0;
  return static_cast<float>(code - wrap);
}

template <class Element>
void unpack(std::span<const std::byte> packed, ElementType type, std::span<std::byte> out) {
  const unsigned bits = stored_bits(type);
  std::vector<Element> values;
  for (int code = 0; code < 1 << bits; ++code)
    values.push_back(static_cast<Element>(decode(type, code)));
  unsigned pending = 0;
  unsigned pending_bits = 0;
  auto next = packed.begin();
  for (std::size_t place = 0; place < out.size(); place += sizeof(Element)) {
    if (pending_bits < bits) {
      pending |= std::to_integer<unsigned>(*next++) << pending_bits;
      pending_bits += 8;
    }
    std::memcpy(&out[place], &values[pending & ((1U << bits) - 1)], sizeof(Element));
    pending >>= bits;
    pending_bits -= bits;
  }
}

/// The type's finite values that are not negative, in rising order, which is that of their codes.
std::vector<double> magnitudes_of(ElementType type) {
  const int count = 1 << (stored_bits(type) - (type == ElementType::Float8E8M0 ? 0 : 1));
  std::vector<double> values;
  for (int code = 0; code < count && std::isfinite(decode(type, code)); ++code)
    values.push_back(decode(type, code));
  return values;
}

std::vector<double> midpoints_of(std::vector<double> values) {
  for (std::size_t i = 0; i + 1 < values.size(); ++i) values[i] = (values[i] + values[i + 1]) / 2;
  values.pop_back();
  return values;
}

/// How many of the bounds are below each element, or with `or_equal`, not above it.
Tensor count_below(const Tensor& x, const std::vector<double>& bounds, bool or_equal) {
  return bucketize(x, tensor(bounds, {x.dtype(), x.device()}), {.right = or_equal});
}

/// `x` is float64.
Tensor rounded_to_power_of_two(const Tensor& x, const Narrowing& how) {
  std::vector<double> values = magnitudes_of(ElementType::Float8E8M0);
  const double largest = values.back();
  values.push_back(2 * largest);
  const bool up = how.round_mode == "up";
  std::vector<double> bounds = how.round_mode == "nearest" ? midpoints_of(values) : values;
  if (up) bounds.pop_back();
  if (how.round_mode == "down") bounds.erase(bounds.begin());
  values.back() = how.saturate ? largest : kNotANumber;
  const Tensor y = tensor(values, {x.dtype(), x.device()}).take(count_below(abs(x), bounds, !up));
  return where(isfinite(x), y, kNotANumber);
}

/// `x` is float32 or float64, in both of which the midpoints are exact.
Tensor rounded_to_nearest(const Tensor& x, ElementType type, bool saturate) {
  std::vector<double> values = magnitudes_of(type);
  const double largest = values.back();
  // One more value, where the next code would be, takes all that is out of range.
  values.push_back(2 * largest - values[values.size() - 2]);
  const std::vector<double> midpoints = midpoints_of(values);
  const bool has_nan = stored_bits(type) == 8;
  const double overflow =
      type == ElementType::Float8E5M2 ? std::numeric_limits<double>::infinity() : kNotANumber;
  values.back() = saturate || !has_nan ? largest : overflow;
  // The two counts differ only at a tie, which goes to the even code.
  const Tensor lower = count_below(abs(x), midpoints, false);
  const Tensor codes = where(lower % 2 == 0, lower, count_below(abs(x), midpoints, true));
  Tensor y = copysign(tensor(values, {x.dtype(), x.device()}).take(codes), x);
  if (type == ElementType::Float8E4M3FNUZ || type == ElementType::Float8E5M2FNUZ)
    y = where(y == 0, 0, y);
  return where(isnan(x), has_nan ? kNotANumber : 0, y);
}

}  // namespace

Tensor widen(std::span<const std::byte> packed, const Shape& shape, ElementType type) {
  const DType dtype = dtype_from(type).value();
  return files::filled_tensor(shape, dtype, [&](std::span<std::byte> out) {
    (dtype == DType::Float32 ? unpack<float> : unpack<std::int8_t>)(packed, type, out);
  });
}

Tensor narrowed(const Tensor& x, ElementType type, const Narrowing& how) {
  const DType dtype = dtype_from(type).value();
  if (dtype != DType::Float32) {
    const auto [least, most] = integer_range(type);
    return ((x.to(DType::Int64) - least) % (most - least + 1) + least).to(dtype);
  }
  const bool is_power = type == ElementType::Float8E8M0;
  const Tensor wide =
      x.detach().to(is_power || x.dtype() == DType::Float64 ? DType::Float64 : dtype);
  Tensor y =
      is_power ? rounded_to_power_of_two(wide, how) : rounded_to_nearest(wide, type, how.saturate);
  // As for any cast between floats, the gradient passes straight through.
  if (x.requires_grad()) y = y - where(isfinite(x), x.detach() - x, 0);
  return y.to(dtype);
}

}  // namespace wick::onnx
