#include "models/onnx/classical/scores.hpp"

#include <algorithm>
#include <numbers>

namespace wick::onnx::classical {
namespace {

/// Scores this near to zero count as absent, and stay zero.
Tensor softmax_of_nonzero(const Tensor& scores) {
  const Tensor powers = exp(scores - scores.amax(1, true)).masked_fill(scores.abs() <= 1e-7, 0);
  return powers / powers.sum(1, true);
}

/// It uses Winitzki's approximation of the inverse error function, as both ONNX Runtime and ONNX's
/// reference do. The exact function differs from that by up to 0.2%.
Tensor probit(const Tensor& p) {
  constexpr double kA = 0.147;
  const Tensor x = p.to(DType::Float64) * 2 - 1;
  const Tensor logarithm = log1p(-x * x);
  const Tensor middle = logarithm / 2 + 2 / (std::numbers::pi * kA);
  return sqrt((sqrt(middle * middle - logarithm / kA) - middle) * 2).copysign(x).to(p.dtype());
}

}  // namespace

Transform transform_of(const Preparation& p) {
  constexpr std::array kNames{"NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO", "PROBIT"};
  const auto name = p.get<std::string>("post_transform", kNames[0]);
  return static_cast<Transform>(std::ranges::find(kNames, name) - kNames.begin());
}

void keep_transform(Preparation& p, Transform transform, int64_t columns, FirstClass first_class) {
  const bool adds_a_class = first_class != FirstClass::Absent;
  if (adds_a_class && transform == Transform::Logistic) {
    first_class = FirstClass::Negation;
  } else if (columns == 1 && transform != Transform::Probit) {
    transform = Transform::None;
  }
  p.keep("transform", static_cast<int64_t>(transform));
  p.keep("first_class", static_cast<int64_t>(first_class));
}

Tensor transformed(const Call& c, Tensor scores) {
  switch (static_cast<FirstClass>(c.attribute<int64_t>("first_class"))) {
    case FirstClass::Complement: scores = cat({1 - scores, scores}, 1); break;
    case FirstClass::Negation: scores = cat({-scores, scores}, 1); break;
    case FirstClass::Absent: break;
  }
  switch (static_cast<Transform>(c.attribute<int64_t>("transform"))) {
    case Transform::Softmax: return softmax(scores, 1);
    case Transform::Logistic: return sigmoid(scores);
    case Transform::SoftmaxZero: return softmax_of_nonzero(scores);
    case Transform::Probit: return probit(scores);
    case Transform::None: break;
  }
  return scores;
}

Tensor keep_labels(Preparation& p) {
  const auto name = p.one_of({"classlabels_strings", "classlabels_ints", "classlabels_int64s"});
  Tensor labels = p.values(name);
  if (p.has_strings(name)) p.output_is_one_of(labels);
  p.keep("labels", labels);
  return labels;
}

void keep_binary_decision(Preparation& p, int64_t column, double threshold) {
  p.keep("column", column);
  p.keep("threshold", threshold);
}

Values classified(const Call& c, const Tensor& scores) {
  if (!c.has_attribute("column")) return classified(c, scores.argmax(1), scores);
  const Tensor deciding = scores.select(1, c.attribute<int64_t>("column"));
  return classified(c, (deciding > c.attribute<double>("threshold")).to(DType::Int64), scores);
}

Values classified(const Call& c, const Tensor& classes, const Tensor& scores) {
  Values outputs{kept(c, "labels", classes).index_select(0, classes)};
  if (c.outputs() > 1) outputs.emplace_back(as_result(c, transformed(c, scores)));
  return outputs;
}

}  // namespace wick::onnx::classical
