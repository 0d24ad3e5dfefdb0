#include "ops/unsigned.hpp"

#include "ops/elementwise.hpp"

namespace wick {
namespace {

Tensor as_int64(const Tensor& x) { return to(x, DType::Int64); }

Tensor shifted_right(const Tensor& x, const Tensor& count) {
  // After one step, the sign bit is clear, and an arithmetic shift does the rest.
  const Tensor half = bitwise_and(bitwise_right_shift(as_int64(x), 1), INT64_MAX);
  return where(count == 0, x, to(bitwise_right_shift(half, as_int64(count) - 1), DType::UInt64));
}

Tensor unsigned_quotient(const Tensor& a, const Tensor& b) {
  // Twice the quotient of half of a is at most one too small. A huge divisor goes once at most.
  const Tensor half = as_int64(bitwise_right_shift(a, 1));
  const Tensor divisor = as_int64(b);
  const Tensor estimate =
      to(where(divisor < 0, 0, div(half, divisor, {RoundingMode::Trunc})), DType::UInt64) * 2;
  return estimate + to(a - estimate * b >= b, DType::UInt64);
}

}  // namespace

Tensor order_keys(const Tensor& x) {
  return x.dtype() == DType::UInt64 ? bitwise_xor(as_int64(x), INT64_MIN) : x;
}

Tensor from_order_keys(const Tensor& keys, DType dtype) {
  return dtype == DType::UInt64 ? to(bitwise_xor(keys, INT64_MIN), dtype) : keys;
}

Tensor integer_mean(const Tensor& totals, const Tensor& counts, DType dtype, RoundingMode mode) {
  const DType wide = dtype == DType::UInt64 ? dtype : DType::Int64;
  return to(div(to(totals, wide), to(counts, wide), {mode}), dtype);
}

Tensor composed_for_uint64(Formula formula, Tensors inputs) {
  const auto input = [&](std::size_t i) {
    // A clamp's bound comes as an int64, and a negative one must not wrap around.
    const Tensor& x = std::span(inputs)[i];
    return x.dtype() == DType::UInt64 ? x : to(clamp_min(x, 0), DType::UInt64);
  };
  const auto key = [&](std::size_t i) { return order_keys(input(i)); };
  switch (formula) {
    case Formula::Lt: return key(0) < key(1);
    case Formula::Le: return key(0) <= key(1);
    case Formula::Maximum: return from_order_keys(maximum(key(0), key(1)), DType::UInt64);
    case Formula::Minimum: return from_order_keys(minimum(key(0), key(1)), DType::UInt64);
    case Formula::Clamp: return minimum(maximum(input(0), input(1)), input(2));
    case Formula::Abs: return clone(input(0));
    case Formula::Sign: return to(input(0) != 0, DType::UInt64);
    case Formula::ShiftRight: return shifted_right(input(0), input(1));
    case Formula::TruncDivide:
    case Formula::FloorDivide: return unsigned_quotient(input(0), input(1));
    case Formula::Fmod:
    case Formula::Remainder: return input(0) - unsigned_quotient(input(0), input(1)) * input(1);
    default: return {};
  }
}

}  // namespace wick
