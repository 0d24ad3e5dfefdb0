#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

Tensor likelihood_of(const Call& c, const Tensor& log_probabilities) {
  NllLossOptions options{c.optional(2), c.integer("ignore_index", INT64_MIN)};
  const std::string_view reduction = c.word("reduction", "mean");
  if (reduction != "mean")
    options.reduction = reduction == "sum" ? Reduction::Sum : Reduction::None;
  return nll_loss(log_probabilities, c[1].to(DType::Int64), options);
}

Values from_scores(const Call& c) {
  const Tensor log_probabilities = log_softmax(c[0], 1);
  return {likelihood_of(c, log_probabilities), log_probabilities};
}

}  // namespace

Operators loss_operators() {
  constexpr std::string_view kAttributes = "ignore_index reduction=none|sum|mean";
  return {
      {"NegativeLogLikelihoodLoss", 3, kAttributes,
       [](const Call& c) { return likelihood_of(c, c[0]); }},
      {"SoftmaxCrossEntropyLoss", 3, kAttributes, from_scores},
  };
}

}  // namespace wick::onnx
