// Arithmetic
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct AddOptions {
  /// Multiplies the second operand.
  Scalar alpha = 1;
};

/// How a quotient is rounded.
enum class RoundingMode : std::uint8_t { None = 0, Trunc = 1, Floor = 2 };

struct DivOptions {
  /// With `Trunc` or `Floor`, integer inputs give an integer result, and the gradient is zero.
  RoundingMode rounding_mode = RoundingMode::None;
};

struct AddcOptions {
  /// Scales the product or the quotient before it is added.
  Scalar value = 1;
};

/// `a + alpha * b`.
WICK_OP(add, keep) Tensor add(const Operand& a, const Operand& b, const AddOptions& options = {});
WICK_IN_PLACE(add_)
Tensor add_(const Tensor& x, const Operand& other, const AddOptions& options = {});

/// `a - alpha * b`.
WICK_OP(sub, keep) Tensor sub(const Operand& a, const Operand& b, const AddOptions& options = {});
WICK_IN_PLACE(sub_)
Tensor sub_(const Tensor& x, const Operand& other, const AddOptions& options = {});

/// `a * b`.
WICK_OP(mul, keep) Tensor mul(const Operand& a, const Operand& b);
WICK_IN_PLACE(mul_) Tensor mul_(const Tensor& x, const Operand& other);

/// `a / b`. Integers become floats.
WICK_OP(div, keep) Tensor div(const Operand& a, const Operand& b, const DivOptions& options = {});
WICK_IN_PLACE(div_)
Tensor div_(const Tensor& x, const Operand& other, const DivOptions& options = {});

/// `a / b`, rounded down. It has no gradient. Integer division by zero is an error.
WICK_OP(floor_divide, keep) Tensor floor_divide(const Operand& a, const Operand& b);
WICK_IN_PLACE(floor_divide_) Tensor floor_divide_(const Tensor& x, const Operand& other);

/// The remainder of `floor_divide`, as Python's `%`. It has the sign of `b`.
WICK_OP(remainder, keep) Tensor remainder(const Operand& a, const Operand& b);
WICK_IN_PLACE(remainder_) Tensor remainder_(const Tensor& x, const Operand& other);

/// `a` raised to `b`.
WICK_OP(pow, gpu_float32) Tensor pow(const Operand& a, const Operand& b);
WICK_IN_PLACE(pow_) Tensor pow_(const Tensor& x, const Operand& other);

/// The elementwise maximum. NaN propagates.
WICK_OP(maximum, keep) Tensor maximum(const Tensor& a, const Tensor& b);

/// The elementwise minimum. NaN propagates.
WICK_OP(minimum, keep) Tensor minimum(const Tensor& a, const Tensor& b);

/// Clamps each element to [min, max]. NaN propagates.
WICK_OP(clamp, keep) Tensor clamp(const Tensor& x, const Operand& min, const Operand& max);
WICK_IN_PLACE(clamp_) Tensor clamp_(const Tensor& x, const Operand& min, const Operand& max);

/// Clamps each element to at least `min`. NaN propagates.
WICK_OP(clamp_min, keep) Tensor clamp_min(const Tensor& x, const Operand& min);
WICK_IN_PLACE(clamp_min_) Tensor clamp_min_(const Tensor& x, const Operand& min);

/// Clamps each element to at most `max`. NaN propagates.
WICK_OP(clamp_max, keep) Tensor clamp_max(const Tensor& x, const Operand& max);
WICK_IN_PLACE(clamp_max_) Tensor clamp_max_(const Tensor& x, const Operand& max);

/// The remainder of truncating division, as C's `fmod`. It has the sign of `a`.
WICK_OP(fmod, keep) Tensor fmod(const Operand& a, const Operand& b);
WICK_IN_PLACE(fmod_) Tensor fmod_(const Tensor& x, const Operand& other);

/// The elementwise maximum. If one operand is NaN, the result is the other.
WICK_OP(fmax, keep) Tensor fmax(const Tensor& a, const Tensor& b);

/// The elementwise minimum. If one operand is NaN, the result is the other.
WICK_OP(fmin, keep) Tensor fmin(const Tensor& a, const Tensor& b);

/// `x + value * tensor1 * tensor2`.
WICK_OP(addcmul, keep)
Tensor addcmul(const Tensor& x, const Tensor& tensor1, const Tensor& tensor2,
               const AddcOptions& options = {});
WICK_IN_PLACE(addcmul_)
Tensor addcmul_(const Tensor& x, const Tensor& tensor1, const Tensor& tensor2,
                const AddcOptions& options = {});

/// `x + value * tensor1 / tensor2`.
WICK_OP(addcdiv, keep)
Tensor addcdiv(const Tensor& x, const Tensor& tensor1, const Tensor& tensor2,
               const AddcOptions& options = {});
WICK_IN_PLACE(addcdiv_)
Tensor addcdiv_(const Tensor& x, const Tensor& tensor1, const Tensor& tensor2,
                const AddcOptions& options = {});

/// `x + weight * (end - x)`, exact at both ends.
WICK_OP(lerp, keep) Tensor lerp(const Tensor& x, const Tensor& end, const Operand& weight);
WICK_IN_PLACE(lerp_) Tensor lerp_(const Tensor& x, const Tensor& end, const Operand& weight);

}  // namespace wick
