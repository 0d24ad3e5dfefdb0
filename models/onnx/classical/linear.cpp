// Linear models.
#include "models/onnx/classical/scores.hpp"

namespace wick::onnx::classical {
namespace {

void keep_coefficients(Preparation& p, int64_t columns) {
  p.keep("weight", as_matrix(p.floats("coefficients"), columns, "coefficients"));
  const Tensor intercepts = p.floats("intercepts");
  if (intercepts.numel() == 0) return;
  check_length(intercepts.numel(), columns, "intercepts");
  p.keep("bias", intercepts);
}

void prepare_linear_regressor(Preparation& p) {
  const auto targets = p.get<int64_t>("targets", 1);
  keep_coefficients(p, targets);
  keep_transform(p, transform_of(p), targets);
}

void prepare_linear_classifier(Preparation& p) {
  const Tensor labels = keep_labels(p);
  const int64_t intercepts = std::ssize(p.reals("intercepts"));
  const int64_t columns = intercepts > 0 ? intercepts : labels.numel();
  keep_coefficients(p, columns);
  if (columns == 1 && labels.numel() == 2) {
    keep_binary_decision(p, 0, 0);
    keep_transform(p, transform_of(p), 1, FirstClass::Complement);
  } else {
    check_length(labels.numel(), columns, "list of labels");
    keep_transform(p, transform_of(p), columns);
  }
}

Tensor linear_scores(const Call& c) {
  const Tensor x = input_rows(c).to(DType::Float32);
  return linear(x, kept(c, "weight", x), {c.has_attribute("bias") ? kept(c, "bias", x) : Tensor()});
}

}  // namespace

Family linear_operators() {
  return {
      {{"ai.onnx.ml.LinearRegressor", 1, "coefficients intercepts targets " WICK_POST_TRANSFORM,
        [](const Call& c) { return as_result(c, transformed(c, linear_scores(c))); }},
       prepare_linear_regressor},
      {{"ai.onnx.ml.LinearClassifier", 1,
        "classlabels_ints classlabels_strings coefficients intercepts "
        "multi_class " WICK_POST_TRANSFORM,
        [](const Call& c) { return classified(c, linear_scores(c)); }},
       prepare_linear_classifier},
  };
}

}  // namespace wick::onnx::classical
