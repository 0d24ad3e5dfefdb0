// Losses
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// How a loss combines its elements.
enum class Reduction : std::uint8_t { None = 0, Mean = 1, Sum = 2 };

struct LossOptions {
  Reduction reduction = Reduction::Mean;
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

}  // namespace wick
