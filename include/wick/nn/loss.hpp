// Losses and distances. Each applies an op, and takes that op's tensors and options.
#pragma once

#include <wick/nn/linear.hpp>
#include <wick/nn/module.hpp>
#include <wick/ops/distance.hpp>
#include <wick/ops/loss.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace wick::detail {

/// The tensors among the options become buffers, so they are saved and moved with the module.
template <auto Op, class Options>
class WICK_API Compares : public nn::BinaryLayer {
 public:
  explicit Compares(Options options = {}) : options_(std::move(options)) {
    // Detaching makes a new handle, so that `to` on the module does not move the caller's tensor.
    for_each_buffer([](const char* /*name*/, Tensor& x) { x = x.defined() ? x.detach() : x; });
  }

  void members(nn::Members& member) override {
    for_each_buffer([&](const char* name, Tensor& x) { member.buffer(name, x); });
  }
  [[nodiscard]] Tensor forward(const Tensor& x, const Tensor& target) const override {
    const nn::Running running(*this);
    return Op(x, target, options_);
  }

 private:
  void for_each_buffer([[maybe_unused]] const auto& visit) {
    if constexpr (requires { options_.weight; }) visit("weight", options_.weight);
    if constexpr (requires { options_.pos_weight; }) visit("pos_weight", options_.pos_weight);
  }

  Options options_;
};

template <auto Op, class Options>
class WICK_API ComparesThree : public nn::TernaryLayer {
 public:
  explicit ComparesThree(Options options = {}) : options_(options) {}
  [[nodiscard]] Tensor forward(const Tensor& a, const Tensor& b, const Tensor& c) const override {
    return Op(a, b, c, options_);
  }

 private:
  Options options_;
};

}  // namespace wick::detail

namespace wick::nn {

/// The binary cross entropy between probabilities and targets.
struct WICK_API BCELoss : detail::Compares<binary_cross_entropy, BinaryCrossEntropyOptions> {
  explicit BCELoss(const BinaryCrossEntropyOptions& options = {}) : Compares(options) {}
};

/// The binary cross entropy between logits and targets.
struct WICK_API BCEWithLogitsLoss
    : detail::Compares<binary_cross_entropy_with_logits, BinaryCrossEntropyWithLogitsOptions> {
  explicit BCEWithLogitsLoss(const BinaryCrossEntropyWithLogitsOptions& options = {})
      : Compares(options) {}
};

/// The cross entropy between logits and targets, which are class indices or probabilities.
struct WICK_API CrossEntropyLoss : detail::Compares<cross_entropy, CrossEntropyOptions> {
  explicit CrossEntropyLoss(const CrossEntropyOptions& options = {}) : Compares(options) {}
};

/// A loss that is quadratic for errors below `delta`, and linear above.
struct WICK_API HuberLoss : detail::Compares<huber_loss, HuberLossOptions> {
  explicit HuberLoss(const HuberLossOptions& options = {}) : Compares(options) {}
};

/// The Kullback-Leibler divergence, from log-probabilities and target probabilities.
struct WICK_API KLDivLoss : detail::Compares<kl_div, KlDivOptions> {
  explicit KLDivLoss(const KlDivOptions& options = {}) : Compares(options) {}
};

/// The absolute error between an input and a target.
struct WICK_API L1Loss : detail::Compares<l1_loss, LossOptions> {
  explicit L1Loss(const LossOptions& options = {}) : Compares(options) {}
};

/// The squared error between an input and a target.
struct WICK_API MSELoss : detail::Compares<mse_loss, LossOptions> {
  explicit MSELoss(const LossOptions& options = {}) : Compares(options) {}
};

/// The negative log-likelihood, from log-probabilities and class indices.
struct WICK_API NLLLoss : detail::Compares<nll_loss, NllLossOptions> {
  explicit NLLLoss(const NllLossOptions& options = {}) : Compares(options) {}
};

/// The negative log-likelihood of counts under a Poisson distribution.
struct WICK_API PoissonNLLLoss : detail::Compares<poisson_nll_loss, PoissonNllLossOptions> {
  explicit PoissonNLLLoss(const PoissonNllLossOptions& options = {}) : Compares(options) {}
};

/// The Huber loss with a threshold of `beta`, divided by `beta`.
struct WICK_API SmoothL1Loss : detail::Compares<smooth_l1_loss, SmoothL1LossOptions> {
  explicit SmoothL1Loss(const SmoothL1LossOptions& options = {}) : Compares(options) {}
};

/// A hinge loss on distances, with targets of 1 for similar pairs and -1 for others.
struct WICK_API HingeEmbeddingLoss
    : detail::Compares<hinge_embedding_loss, HingeEmbeddingLossOptions> {
  explicit HingeEmbeddingLoss(const HingeEmbeddingLossOptions& options = {}) : Compares(options) {}
};

/// The logistic loss, for targets of 1 and -1.
struct WICK_API SoftMarginLoss : detail::Compares<soft_margin_loss, ReductionOptions> {
  explicit SoftMarginLoss(const ReductionOptions& options = {}) : Compares(options) {}
};

/// The multi-class hinge loss, from scores and class indices.
struct WICK_API MultiMarginLoss : detail::Compares<multi_margin_loss, MultiMarginLossOptions> {
  explicit MultiMarginLoss(const MultiMarginLossOptions& options = {}) : Compares(options) {}
};

/// A hinge loss for several classes in each row. The target lists them up to a first -1.
struct WICK_API MultiLabelMarginLoss : detail::Compares<multilabel_margin_loss, ReductionOptions> {
  explicit MultiLabelMarginLoss(const ReductionOptions& options = {}) : Compares(options) {}
};

/// The binary cross entropy between logits and targets, averaged over the classes.
struct WICK_API MultiLabelSoftMarginLoss
    : detail::Compares<multilabel_soft_margin_loss, BinaryCrossEntropyOptions> {
  explicit MultiLabelSoftMarginLoss(const BinaryCrossEntropyOptions& options = {})
      : Compares(options) {}
};

/// A loss on the cosine of two inputs, with targets of 1 for similar pairs and -1 for others.
struct WICK_API CosineEmbeddingLoss
    : detail::ComparesThree<cosine_embedding_loss, MarginLossOptions> {
  explicit CosineEmbeddingLoss(const MarginLossOptions& options = {}) : ComparesThree(options) {}
};

/// The negative log-likelihood under a normal distribution, from means, targets and variances.
struct WICK_API GaussianNLLLoss : detail::ComparesThree<gaussian_nll_loss, GaussianNllLossOptions> {
  explicit GaussianNLLLoss(const GaussianNllLossOptions& options = {}) : ComparesThree(options) {}
};

/// A hinge loss on two inputs, with targets of 1 where the first should rank higher and -1
/// elsewhere.
struct WICK_API MarginRankingLoss : detail::ComparesThree<margin_ranking_loss, MarginLossOptions> {
  explicit MarginRankingLoss(const MarginLossOptions& options = {}) : ComparesThree(options) {}
};

/// A hinge loss that pulls an anchor closer to a positive example than to a negative one.
struct WICK_API TripletMarginLoss
    : detail::ComparesThree<triplet_margin_loss, TripletMarginLossOptions> {
  explicit TripletMarginLoss(const TripletMarginLossOptions& options = {})
      : ComparesThree(options) {}
};

/// The connectionist temporal classification loss, for sequences that are not aligned with their
/// targets.
class WICK_API CTCLoss : public Module {
 public:
  explicit CTCLoss(CtcLossOptions options = {}) : options_(options) {}
  [[nodiscard]] Tensor forward(const Tensor& log_probs, const Tensor& targets,
                               const Tensor& input_lengths, const Tensor& target_lengths) const {
    return ctc_loss(log_probs, targets, input_lengths, target_lengths, options_);
  }
  [[nodiscard]] Tensor operator()(const Tensor& log_probs, const Tensor& targets,
                                  const Tensor& input_lengths, const Tensor& target_lengths) const {
    return run_with_hooks({log_probs, targets, input_lengths, target_lengths},
                          [&](const auto& in) { return forward(in[0], in[1], in[2], in[3]); });
  }

 private:
  CtcLossOptions options_;
};

struct LinearCrossEntropyLossOptions {
  /// The sizes of the logits after the classes, for a target with more dimensions.
  Ints out_features = {};
  bool bias = false;
  /// One weight for each class.
  OptionalTensor weight = {};
  /// Targets with this value contribute nothing to the loss or the gradient.
  std::int64_t ignore_index = -100;
  Reduction reduction = Reduction::Mean;
  /// The share of each target that is spread evenly over all classes.
  double label_smoothing = 0;
  /// The rows in a chunk. The default follows from the number of classes.
  std::optional<std::int64_t> batch_chunk_size = {};
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
};

/// A linear layer and the cross entropy of its logits, which are never all in memory. A layer that
/// is quantized or has a LoRA adapter computes them all at once.
class WICK_API LinearCrossEntropyLoss : public BinaryLayer {
 public:
  LinearCrossEntropyLoss(std::int64_t in_features, std::int64_t num_classes,
                         const LinearCrossEntropyLossOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x, const Tensor& target) const override;

  Linear linear;

 private:
  /// The shape of one row's logits.
  Shape logits_;
  LinearCrossEntropyOptions options_;
};

struct CosineSimilarityOptions {
  std::int64_t dim = 1;
  /// A lower bound on the norms, which avoids division by zero.
  double eps = 1e-8;
};

/// Computes the cosine of the angle between two inputs, along `dim`.
class WICK_API CosineSimilarity : public BinaryLayer {
 public:
  explicit CosineSimilarity(CosineSimilarityOptions options = {}) : options_(options) {}
  [[nodiscard]] Tensor forward(const Tensor& x1, const Tensor& x2) const override {
    return cosine_similarity(x1, x2, options_.dim, {options_.eps});
  }

 private:
  CosineSimilarityOptions options_;
};

struct PairwiseDistanceOptions {
  /// The order of the norm.
  double p = 2;
  /// Added to each difference.
  double eps = 1e-6;
  bool keepdim = false;
};

/// Computes the p-norm of the difference of two inputs, along their last dimension.
class WICK_API PairwiseDistance : public BinaryLayer {
 public:
  explicit PairwiseDistance(PairwiseDistanceOptions options = {}) : options_(options) {}
  [[nodiscard]] Tensor forward(const Tensor& x1, const Tensor& x2) const override {
    return pairwise_distance(x1, x2, options_.keepdim, {options_.p, options_.eps});
  }

 private:
  PairwiseDistanceOptions options_;
};

}  // namespace wick::nn
