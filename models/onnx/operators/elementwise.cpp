#include <cmath>

#include "models/onnx/format/narrow_types.hpp"
#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

template <Tensor (*op)(const Tensor&)>
Tensor unary(const Call& c) {
  return op(c[0]);
}

template <Tensor (*op)(const Operand&, const Operand&)>
Tensor binary(const Call& c) {
  return op(c[0], c[1]);
}

/// An upgraded node may have a float32 number as its second operand, which would widen a half float
/// that has no dimensions.
Tensor like_first(const Call& c, const Tensor& y) { return y.dim() == 0 ? y.to(c[0].dtype()) : y; }

template <Tensor (*op)(const Tensor&, const Tensor&)>
Tensor chained(const Call& c) {
  Tensor y = c[0];
  for (std::size_t i = 1; i < c.size(); ++i) y = op(y, c[i]);
  return y;
}

Tensor plus(const Tensor& a, const Tensor& b) { return a + b; }

Tensor mean_of_inputs(const Call& c) { return chained<plus>(c) / c.size(); }

/// The exponent may be of any dtype, and the result has the base's.
Tensor power(const Call& c) {
  // Every dtype holds the whole numbers up to this, so that an odd one stays odd.
  constexpr double kSmallExponent = 256;
  const Tensor base = c[0];
  const Tensor& exponent = c.given(1);
  const bool is_at_hand = exponent.device().is_cpu() && !exponent.requires_grad();
  const bool is_number = exponent.numel() == 1 && (is_at_hand || is_integral(base));
  const double number = is_number ? c.scalar(1).real() : kInfinity;
  if (is_integral(base)) {
    // Squares and cubes are multiplied out exactly, whatever the exponent's dtype.
    if (is_integral(exponent) || number == 2 || number == 3)
      return pow(base.to(DType::Int64), c[1].to(DType::Int64)).to(base.dtype());
  } else if (exponent.dim() == 0 && std::abs(number) <= kSmallExponent &&
             number == std::round(number)) {
    return pow(base, number);
  } else if (c[1].dtype() == base.dtype()) {
    return pow(base, c[1]);
  }
  // Either dtype might round the other operand.
  return pow(base.to(DType::Float64), c[1].to(DType::Float64)).to(base.dtype());
}

Tensor is_infinite(const Call& c) {
  const Tensor x = c[0];
  return logical_or(logical_and(isposinf(x), c.flag("detect_positive", true)),
                    logical_and(isneginf(x), c.flag("detect_negative", true)));
}

Tensor shift(const Call& c) {
  const bool left = c.attribute<std::string>("direction") == "LEFT";
  return left ? bitwise_left_shift(c[0], c[1]) : bitwise_right_shift(c[0], c[1]);
}

/// ONNX leaves the result undefined for a float outside the range, and its tests expect whatever
/// their version of NumPy's extension gives.
void check_fits_narrow_integer(const Tensor& x, ElementType type) {
  if (!is_floating_point(x.dtype()) || dtype_from(type) == DType::Float32) return;
  const auto [least, most] = integer_range(type);
  if (!all(logical_and(x > least - 1, x < most + 1)).item<bool>())
    fail(ErrorKind::Value, "a value is outside the target's range of {} to {}", least, most);
}

/// CastLike has a second input, where Cast has an attribute.
Tensor cast(const Call& c) {
  const ElementType type =
      c.has(1) ? c.element_type(1) : element_type_from(c.attribute<int64_t>("to"));
  if (is_narrow(type)) {
    check_fits_narrow_integer(c[0], type);
    return narrowed(c[0], type, {c.flag("saturate", true), c.word("round_mode", "up")});
  }
  return c[0].to(c.has(1) ? c[1].dtype() : c.dtype("to", c[0].dtype()));
}

/// A bound that is left out is the dtype's largest finite number, so it clips an infinity.
Tensor clip(const Call& c) {
  const Tensor x = c[0];
  const auto bound = [&](std::size_t input) {
    // An old form's bound is a float32, which would widen a half float that has no dimensions.
    return c.has(input) ? c[input].to(x.dtype())
                        : full({}, finite_limit(x.dtype(), input == 2), {x.dtype(), x.device()});
  };
  return clamp(x, bound(1), bound(2));
}

}  // namespace

Operators elementwise_operators() {
  return folding({
      {"Abs", 1, "", unary<abs>},
      {"Acos", 1, "", unary<acos>},
      {"Acosh", 1, "", unary<acosh>},
      {"Asin", 1, "", unary<asin>},
      {"Asinh", 1, "", unary<asinh>},
      {"Atan", 1, "", unary<atan>},
      {"Atanh", 1, "", unary<atanh>},
      {"BitwiseNot", 1, "", unary<bitwise_not>},
      {"Ceil", 1, "", unary<ceil>},
      {"Cos", 1, "", unary<cos>},
      {"Cosh", 1, "", unary<cosh>},
      {"Erf", 1, "", [](const Call& c) { return typed_like(erf(c[0]), c[0]); }},
      {"Exp", 1, "", unary<exp>},
      {"Expm1", 1, "", unary<expm1>},
      {"Floor", 1, "", unary<floor>},
      {"IsInf", 1, "detect_negative detect_positive", is_infinite},
      {"IsNaN", 1, "", unary<isnan>},
      {"Log", 1, "", unary<log>},
      {"Log1p", 1, "", unary<log1p>},
      {"Neg", 1, "", unary<neg>},
      {"Not", 1, "", unary<logical_not>},
      {"Reciprocal", 1, "", unary<reciprocal>},
      {"Round", 1, "", [](const Call& c) { return round(c[0]); }},
      {"Sign", 1, "", [](const Call& c) { return where(isnan(c[0]), c[0], sign(c[0])); }},
      {"Sin", 1, "", unary<sin>},
      {"Sinh", 1, "", unary<sinh>},
      {"Sqrt", 1, "", unary<sqrt>},
      {"Tan", 1, "", unary<tan>},

      {"Cast", 1, "to saturate round_mode=up|down|nearest", cast},
      {"CastLike", 2, "saturate round_mode=up|down|nearest", cast},

      {"Add", 2, "", [](const Call& c) { return like_first(c, c[0] + c[1]); }},
      {"Sub", 2, "", [](const Call& c) { return c[0] - c[1]; }},
      {"Mul", 2, "", [](const Call& c) { return like_first(c, c[0] * c[1]); }},
      {"Div", 2, "", [](const Call& c) { return quotient(c[0], c[1]); }},
      {"Mod", 2, "fmod",
       [](const Call& c) { return c.flag("fmod") ? fmod(c[0], c[1]) : remainder(c[0], c[1]); }},
      {"Pow", 2, "", power},
      {"And", 2, "", binary<logical_and>},
      {"Or", 2, "", binary<logical_or>},
      {"Xor", 2, "", binary<logical_xor>},
      {"BitwiseAnd", 2, "", binary<bitwise_and>},
      {"BitwiseOr", 2, "", binary<bitwise_or>},
      {"BitwiseXor", 2, "", binary<bitwise_xor>},
      {"BitShift", 2, "direction=LEFT|RIGHT", shift},
      {"Equal", 2, "", binary<eq>},
      {"Greater", 2, "", binary<gt>},
      {"GreaterOrEqual", 2, "", binary<ge>},
      {"Less", 2, "", binary<lt>},
      {"LessOrEqual", 2, "", binary<le>},

      {"Clip", 3, "", clip},
      {"Where", 3, "", [](const Call& c) { return where(c[0], c[1], c[2]); }},
      {"Max", kAnyNumber, "", chained<maximum>},
      {"Min", kAnyNumber, "", chained<minimum>},
      {"Sum", kAnyNumber, "", in_float32<chained<plus>>},
      {"Mean", kAnyNumber, "", in_float32<mean_of_inputs>},
  });
}

}  // namespace wick::onnx
