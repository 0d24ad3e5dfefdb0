// Losses
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// How a loss combines its elements. `BatchMean`, for `kl_div` alone, divides their sum by the size
/// of the first dimension.
enum class Reduction : std::uint8_t { None = 0, Mean = 1, Sum = 2, BatchMean = 3 };

struct LossOptions {
  Reduction reduction = Reduction::Mean;
  /// One weight for each element. `Mean` divides by the sum of the weights.
  OptionalTensor weight = {};
};

struct SmoothL1LossOptions {
  Reduction reduction = Reduction::Mean;
  /// The error below which the loss is quadratic.
  double beta = 1;
};

struct HuberLossOptions {
  Reduction reduction = Reduction::Mean;
  /// The error below which the loss is quadratic.
  double delta = 1;
  /// One weight for each element. `Mean` still divides by the number of elements.
  OptionalTensor weight = {};
};

struct BinaryCrossEntropyOptions {
  /// Scales each element's loss. It broadcasts to the input.
  OptionalTensor weight = {};
  Reduction reduction = Reduction::Mean;
};

struct BinaryCrossEntropyWithLogitsOptions {
  /// Scales each element's loss. It broadcasts to the input.
  OptionalTensor weight = {};
  Reduction reduction = Reduction::Mean;
  /// The weight of positive examples, which scales the loss's `target` term. It broadcasts to the
  /// input.
  OptionalTensor pos_weight = {};
};

struct KlDivOptions {
  Reduction reduction = Reduction::Mean;
  /// Whether the target holds log-probabilities, as the input does.
  bool log_target = false;
};

struct PoissonNllLossOptions {
  /// Whether the input is the rate's logarithm.
  bool log_input = true;
  /// Adds Stirling's approximation of `log(target!)`, which does not depend on the input.
  bool full = false;
  /// Added to the input before its logarithm is taken.
  double eps = 1e-8;
  Reduction reduction = Reduction::Mean;
};

struct GaussianNllLossOptions {
  /// Adds the constant term.
  bool full = false;
  /// The variance is clamped to at least this.
  double eps = 1e-6;
  Reduction reduction = Reduction::Mean;
};

struct MarginLossOptions {
  /// The margin of the hinge.
  double margin = 0;
  Reduction reduction = Reduction::Mean;
};

struct TripletMarginLossOptions {
  /// The margin of the hinge.
  double margin = 1;
  double p = 2;
  /// Added to each difference before its norm is taken.
  double eps = 1e-6;
  /// The distance swap: uses the positive-to-negative distance if it is smaller than the
  /// anchor-to-negative one.
  bool swap = false;
  Reduction reduction = Reduction::Mean;
};

struct CtcLossOptions {
  /// The class that stands for a blank.
  std::int64_t blank = 0;
  /// `Mean` first divides each loss by the length of its target.
  Reduction reduction = Reduction::Mean;
  /// Gives 0 instead of an infinite loss when an input is too short for its target.
  bool zero_infinity = false;
};

struct NllLossOptions {
  /// One weight for each class.
  OptionalTensor weight = {};
  /// Targets with this value contribute nothing to the loss or the gradient.
  std::int64_t ignore_index = -100;
  Reduction reduction = Reduction::Mean;
};

struct CrossEntropyOptions {
  /// One weight for each class.
  OptionalTensor weight = {};
  /// Targets with this value contribute nothing to the loss or the gradient.
  std::int64_t ignore_index = -100;
  Reduction reduction = Reduction::Mean;
  /// The share of each target that is spread evenly over all classes.
  double label_smoothing = 0;
};

struct ReductionOptions {
  Reduction reduction = Reduction::Mean;
};

struct HingeEmbeddingLossOptions {
  /// The margin of the hinge.
  double margin = 1;
  Reduction reduction = Reduction::Mean;
};

struct MultiMarginLossOptions {
  /// The exponent of each hinge: 1 or 2.
  double p = 1;
  /// The margin of the hinge.
  double margin = 1;
  /// One weight for each class.
  OptionalTensor weight = {};
  Reduction reduction = Reduction::Mean;
};

struct LinearCrossEntropyOptions {
  /// Added to the logits.
  OptionalTensor linear_bias = {};
  /// One weight for each class.
  OptionalTensor weight = {};
  /// Targets with this value contribute nothing to the loss or the gradient.
  std::int64_t ignore_index = -100;
  Reduction reduction = Reduction::Mean;
  /// The share of each target that is spread evenly over all classes.
  double label_smoothing = 0;
  /// The rows in a chunk. The default follows from the number of classes.
  std::optional<std::int64_t> batch_chunk_size = {};
};

/// The mean squared error. Shapes that differ are an error, where PyTorch only warns.
WICK_OP(mse_loss, float32)
Tensor mse_loss(const Tensor& x, const Tensor& target, const LossOptions& options = {});

/// The negative log-likelihood of the target classes. `x` holds log-probabilities, as [C], [N, C]
/// or [N, C, ...].
WICK_OP(nll_loss, float32)
Tensor nll_loss(const Tensor& x, const Tensor& target, const NllLossOptions& options = {});

/// The cross-entropy of logits, which is `nll_loss` of `log_softmax`. The target holds class
/// indices, or probabilities in the shape of the logits.
WICK_OP(cross_entropy, float32)
Tensor cross_entropy(const Tensor& x, const Tensor& target,
                     const CrossEntropyOptions& options = {});

/// The mean absolute error.
WICK_OP(l1_loss, float32)
Tensor l1_loss(const Tensor& x, const Tensor& target, const LossOptions& options = {});

/// `huber_loss` with a delta of beta, divided by beta.
WICK_OP(smooth_l1_loss, float32)
Tensor smooth_l1_loss(const Tensor& x, const Tensor& target,
                      const SmoothL1LossOptions& options = {});

/// Half the squared error where the absolute error is below `delta`, and linear in the error beyond
/// that.
WICK_OP(huber_loss, float32)
Tensor huber_loss(const Tensor& x, const Tensor& target, const HuberLossOptions& options = {});

/// The binary cross-entropy of probabilities, with logarithms clamped to at least -100. A
/// probability outside [0, 1] is an error.
WICK_OP(binary_cross_entropy, float32)
Tensor binary_cross_entropy(const Tensor& x, const Tensor& target,
                            const BinaryCrossEntropyOptions& options = {});

/// `binary_cross_entropy` of `sigmoid(x)`, computed from the logits in a numerically stable way.
WICK_OP(binary_cross_entropy_with_logits, float32)
Tensor binary_cross_entropy_with_logits(const Tensor& x, const Tensor& target,
                                        const BinaryCrossEntropyWithLogitsOptions& options = {});

/// The Kullback-Leibler divergence, `target * (log(target) - x)`, where `x` holds
/// log-probabilities.
WICK_OP(kl_div, float32)
Tensor kl_div(const Tensor& x, const Tensor& target, const KlDivOptions& options = {});

/// The negative log-likelihood of the target counts, under Poisson distributions whose rates `x`
/// gives.
WICK_OP(poisson_nll_loss, float32)
Tensor poisson_nll_loss(const Tensor& x, const Tensor& target,
                        const PoissonNllLossOptions& options = {});

/// The negative log-likelihood of the target, under normal distributions with the means `x`. The
/// variance is a number, or a tensor with the shape of `x`, except that one dimension may have size
/// 1 or the last may be missing. A negative variance is an error.
WICK_OP(gaussian_nll_loss, gpu_float32)
Tensor gaussian_nll_loss(const Tensor& x, const Tensor& target, const Operand& var,
                         const GaussianNllLossOptions& options = {});

/// `max(0, margin - target * (x1 - x2))`.
WICK_OP(margin_ranking_loss, float32)
Tensor margin_ranking_loss(const Tensor& x1, const Tensor& x2, const Tensor& target,
                           const MarginLossOptions& options = {});

/// `1 - cos` where the target is 1, and `max(0, cos - margin)` where it is -1. `cos` is the cosine
/// similarity of each pair of rows.
WICK_OP(cosine_embedding_loss, float32)
Tensor cosine_embedding_loss(const Tensor& x1, const Tensor& x2, const Tensor& target,
                             const MarginLossOptions& options = {});

/// `max(0, d(anchor, positive) - d(anchor, negative) + margin)`, where `d` is `pairwise_distance`.
WICK_OP(triplet_margin_loss, float32)
Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletMarginLossOptions& options = {});

/// The connectionist temporal classification (CTC) loss of log-probabilities, [T, N, C] or [T, C].
/// The targets are padded to [N, S], or concatenated into one vector. The lengths may be on the CPU
/// or on the input's device. With lengths on a GPU, only concatenated targets cause a
/// synchronisation.
WICK_OP(ctc_loss, float32)
Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, const CtcLossOptions& options = {});

/// `x` where the target is 1, and `max(0, margin - x)` where it is -1.
WICK_OP(hinge_embedding_loss, float32)
Tensor hinge_embedding_loss(const Tensor& x, const Tensor& target,
                            const HingeEmbeddingLossOptions& options = {});

/// The logistic loss `log1p(exp(-target * x))`, for targets of 1 and -1.
WICK_OP(soft_margin_loss, float32)
Tensor soft_margin_loss(const Tensor& x, const Tensor& target,
                        const ReductionOptions& options = {});

/// The multi-class hinge loss of the scores [N, C] or [C], for a class index in each row.
WICK_OP(multi_margin_loss, float32)
Tensor multi_margin_loss(const Tensor& x, const Tensor& target,
                         const MultiMarginLossOptions& options = {});

/// The hinge loss of the scores [N, C] or [C], for several classes in each row. The target has the
/// same shape, and lists each row's classes up to a first -1.
WICK_OP(multilabel_margin_loss, float32)
Tensor multilabel_margin_loss(const Tensor& x, const Tensor& target,
                              const ReductionOptions& options = {});

/// `binary_cross_entropy_with_logits`, averaged over the classes of the last dimension.
WICK_OP(multilabel_soft_margin_loss, float32)
Tensor multilabel_soft_margin_loss(const Tensor& x, const Tensor& target,
                                   const BinaryCrossEntropyOptions& options = {});

/// `cross_entropy` of `linear(x, linear_weight)`. It works on a chunk of rows at a time, so the
/// logits of a large vocabulary are never all in memory.
WICK_OP(linear_cross_entropy, lower)
Tensor linear_cross_entropy(const Tensor& x, const Tensor& linear_weight, const Tensor& target,
                            const LinearCrossEntropyOptions& options = {});

}  // namespace wick
