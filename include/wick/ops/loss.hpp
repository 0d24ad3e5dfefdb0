// Losses
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// How a loss combines its elements. `BatchMean`, for `kl_div` alone, divides their sum by the size
/// of the first dimension.
enum class Reduction : std::uint8_t { None = 0, Mean = 1, Sum = 2, BatchMean = 3 };

struct LossOptions {
  Reduction reduction = Reduction::Mean;
  /// One weight for each element. A mean divides by their sum.
  OptionalTensor weight = {};
};

struct SmoothL1LossOptions {
  Reduction reduction = Reduction::Mean;
  double beta = 1;
};

struct HuberLossOptions {
  Reduction reduction = Reduction::Mean;
  double delta = 1;
  /// One weight for each element. A mean still divides by their number.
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
  /// Scales the positive part of each element's loss. It broadcasts to the input.
  OptionalTensor pos_weight = {};
};

struct KlDivOptions {
  Reduction reduction = Reduction::Mean;
  /// Whether the target holds logarithms too.
  bool log_target = false;
};

struct PoissonNllLossOptions {
  /// Whether the input is the rate's logarithm.
  bool log_input = true;
  /// Adds Stirling's estimate of the term that does not depend on the input.
  bool full = false;
  double eps = 1e-8;
  Reduction reduction = Reduction::Mean;
};

struct GaussianNllLossOptions {
  /// Adds the constant term.
  bool full = false;
  /// The least that a variance counts as.
  double eps = 1e-6;
  Reduction reduction = Reduction::Mean;
};

struct MarginLossOptions {
  double margin = 0;
  Reduction reduction = Reduction::Mean;
};

struct TripletMarginLossOptions {
  double margin = 1;
  double p = 2;
  double eps = 1e-6;
  /// Measures the negative from the positive, where that is nearer to it than the anchor is.
  bool swap = false;
  Reduction reduction = Reduction::Mean;
};

struct CtcLossOptions {
  std::int64_t blank = 0;
  /// A mean first divides each loss by the length of its target.
  Reduction reduction = Reduction::Mean;
  /// Gives 0, not infinity, for a target that its input is too short for.
  bool zero_infinity = false;
};

struct NllLossOptions {
  /// One weight for each class.
  OptionalTensor weight = {};
  /// Targets with this value count for nothing.
  std::int64_t ignore_index = -100;
  Reduction reduction = Reduction::Mean;
};

struct CrossEntropyOptions {
  /// One weight for each class.
  OptionalTensor weight = {};
  /// Targets with this value count for nothing.
  std::int64_t ignore_index = -100;
  Reduction reduction = Reduction::Mean;
  double label_smoothing = 0;
};

/// The squared difference. Shapes that differ are an error, where PyTorch only warns.
WICK_OP(mse_loss, float32)
Tensor mse_loss(const Tensor& x, const Tensor& target, const LossOptions& options = {});

/// The negated log-probability of each target class, from [C], [N, C] or [N, C, ...].
WICK_OP(nll_loss, float32)
Tensor nll_loss(const Tensor& x, const Tensor& target, const NllLossOptions& options = {});

/// `nll_loss` of `log_softmax`. The target holds class numbers, or probabilities in the shape of
/// the logits.
WICK_OP(cross_entropy, float32)
Tensor cross_entropy(const Tensor& x, const Tensor& target,
                     const CrossEntropyOptions& options = {});

/// The absolute difference.
WICK_OP(l1_loss, float32)
Tensor l1_loss(const Tensor& x, const Tensor& target, const LossOptions& options = {});

/// `huber_loss` with a delta of beta, divided by beta.
WICK_OP(smooth_l1_loss, float32)
Tensor smooth_l1_loss(const Tensor& x, const Tensor& target,
                      const SmoothL1LossOptions& options = {});

/// Half the squared difference up to delta, and from there a straight line.
WICK_OP(huber_loss, float32)
Tensor huber_loss(const Tensor& x, const Tensor& target, const HuberLossOptions& options = {});

/// The cross-entropy of probabilities, with no logarithm below -100. A probability outside [0, 1]
/// is an error.
WICK_OP(binary_cross_entropy, float32)
Tensor binary_cross_entropy(const Tensor& x, const Tensor& target,
                            const BinaryCrossEntropyOptions& options = {});

/// `binary_cross_entropy` of `sigmoid(x)`, without its rounding.
WICK_OP(binary_cross_entropy_with_logits, float32)
Tensor binary_cross_entropy_with_logits(const Tensor& x, const Tensor& target,
                                        const BinaryCrossEntropyWithLogitsOptions& options = {});

/// The Kullback-Leibler divergence of the log-probabilities `x` from the target.
WICK_OP(kl_div, float32)
Tensor kl_div(const Tensor& x, const Tensor& target, const KlDivOptions& options = {});

/// The negated log-likelihood of counts, under Poisson rates.
WICK_OP(poisson_nll_loss, float32)
Tensor poisson_nll_loss(const Tensor& x, const Tensor& target,
                        const PoissonNllLossOptions& options = {});

/// The negated log-likelihood of the target, under normal distributions with the means `x`. The
/// variance is a number, or has the shape of `x`, in which one size may be 1 or the last may be
/// left out. A negative one is an error.
WICK_OP(gaussian_nll_loss, gpu_float32)
Tensor gaussian_nll_loss(const Tensor& x, const Tensor& target, const Operand& var,
                         const GaussianNllLossOptions& options = {});

/// How far `target * (x1 - x2)` falls short of the margin.
WICK_OP(margin_ranking_loss, float32)
Tensor margin_ranking_loss(const Tensor& x1, const Tensor& x2, const Tensor& target,
                           const MarginLossOptions& options = {});

/// For each pair of rows, 1 less their cosine where the target is 1, and how far the cosine exceeds
/// the margin where it is -1.
WICK_OP(cosine_embedding_loss, float32)
Tensor cosine_embedding_loss(const Tensor& x1, const Tensor& x2, const Tensor& target,
                             const MarginLossOptions& options = {});

/// How far the negative falls short of being a margin further from the anchor than the positive.
WICK_OP(triplet_margin_loss, float32)
Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletMarginLossOptions& options = {});

/// The connectionist temporal classification loss of `log_softmax` outputs, [T, N, C] or [T, C].
/// The targets are padded to [N, S], or joined in one vector. The lengths may be on the input's
/// device, where only joined targets make the host wait, or on the CPU.
WICK_OP(ctc_loss, float32)
Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, const CtcLossOptions& options = {});

}  // namespace wick
