#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

Tensor likelihood_of(const Call& c, const Tensor& logarithms) {
  NllLossOptions options{c.optional(2), c.integer("ignore_index", INT64_MIN)};
  const std::string_view reduction = c.word("reduction", "mean");
  if (reduction != "mean")
    options.reduction = reduction == "sum" ? Reduction::Sum : Reduction::None;
  return nll_loss(logarithms, c[1].to(DType::Int64), options);
}

Tensor from_logarithms(const Call& c) { return likelihood_of(c, c[0]); }

Values from_scores(const Call& c) {
  check_rank(c[0], 2, kMaxRank, "the scores");
  const Call wide = c.widened();
  const Tensor logarithms = log_probabilities(wide[0], 1);
  return {likelihood_of(wide, logarithms).to(c[0].dtype()), logarithms.to(c[0].dtype())};
}

}  // namespace

Operators loss_operators() {
  constexpr std::string_view kAttributes = "ignore_index reduction=none|sum|mean";
  return {
      {"NegativeLogLikelihoodLoss", 3, kAttributes, in_float32<from_logarithms>},
      {"SoftmaxCrossEntropyLoss", 3, kAttributes, from_scores},
  };
}

}  // namespace wick::onnx
