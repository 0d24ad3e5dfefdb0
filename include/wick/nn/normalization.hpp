// Normalisation.
#pragma once

#include <wick/nn/module.hpp>
#include <wick/ops/activation.hpp>

#include <cstdint>
#include <optional>

namespace wick::detail {
class Recalibration;
}  // namespace wick::detail

namespace wick::nn {

struct BatchNormOptions {
  double eps = 1e-5;
  /// The weight of each new batch in the running statistics. An empty value means `cumulative`.
  std::optional<double> momentum = 0.1;
  bool affine = true;
  bool track_running_stats = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// Whether an affine layer has a bias beside its weight.
  bool bias = true;
  /// Makes the running statistics the plain average over all batches, as PyTorch's `momentum=None`
  /// does.
  bool cumulative = false;
};

struct InstanceNormOptions {
  double eps = 1e-5;
  double momentum = 0.1;
  bool affine = false;
  bool track_running_stats = false;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// Whether an affine layer has a bias beside its weight.
  bool bias = true;
};

/// The base of the normalisation layers that can track running statistics.
class WICK_API NormBase : public Layer {
 public:
  void members(Members& member) override;

  OptionalTensor weight;
  OptionalTensor bias;
  OptionalTensor running_mean;
  OptionalTensor running_var;
  OptionalTensor num_batches_tracked;

 protected:
  NormBase(const char* name, std::int64_t axes, std::int64_t num_features,
           const BatchNormOptions& options);

  std::int64_t axes_;
  BatchNormOptions options_;
};

class WICK_API BatchNormBase : public NormBase {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return fused(x, Activation::None);
  }
  /// Computes `forward` fused with an activation.
  [[nodiscard]] Tensor fused(const Tensor& x, Activation activation) const;

 protected:
  BatchNormBase(std::int64_t axes, std::int64_t num_features, const BatchNormOptions& options);

 private:
  friend struct detail::Fusion;
  friend class detail::Recalibration;
};

/// Normalises each channel of [N, C] or [N, C, L] over the batch.
struct WICK_API BatchNorm1d : BatchNormBase {
  explicit BatchNorm1d(std::int64_t num_features, const BatchNormOptions& options = {})
      : BatchNormBase(1, num_features, options) {}
};

/// Normalises each channel of [N, C, H, W] over the batch.
struct WICK_API BatchNorm2d : BatchNormBase {
  explicit BatchNorm2d(std::int64_t num_features, const BatchNormOptions& options = {})
      : BatchNormBase(2, num_features, options) {}
};

/// Normalises each channel of [N, C, D, H, W] over the batch.
struct WICK_API BatchNorm3d : BatchNormBase {
  explicit BatchNorm3d(std::int64_t num_features, const BatchNormOptions& options = {})
      : BatchNormBase(3, num_features, options) {}
};

class WICK_API InstanceNormBase : public NormBase {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override;

 protected:
  InstanceNormBase(std::int64_t axes, std::int64_t num_features,
                   const InstanceNormOptions& options);
};

/// Normalises each channel, in each sample of [N, C, L].
struct WICK_API InstanceNorm1d : InstanceNormBase {
  explicit InstanceNorm1d(std::int64_t num_features, const InstanceNormOptions& options = {})
      : InstanceNormBase(1, num_features, options) {}
};

/// Normalises each channel, in each sample of [N, C, H, W].
struct WICK_API InstanceNorm2d : InstanceNormBase {
  explicit InstanceNorm2d(std::int64_t num_features, const InstanceNormOptions& options = {})
      : InstanceNormBase(2, num_features, options) {}
};

/// Normalises each channel, in each sample of [N, C, D, H, W].
struct WICK_API InstanceNorm3d : InstanceNormBase {
  explicit InstanceNorm3d(std::int64_t num_features, const InstanceNormOptions& options = {})
      : InstanceNormBase(3, num_features, options) {}
};

struct GroupNormOptions {
  double eps = 1e-5;
  bool affine = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// Whether an affine layer has a bias beside its weight.
  bool bias = true;
};

/// Normalises each group of channels, in each sample of [N, C, ...].
class WICK_API GroupNorm : public Layer {
 public:
  GroupNorm(std::int64_t num_groups, std::int64_t num_channels,
            const GroupNormOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override;

  OptionalTensor weight;
  OptionalTensor bias;

 private:
  std::int64_t num_groups_;
  double eps_;
};

struct LayerNormOptions {
  double eps = 1e-5;
  bool elementwise_affine = true;
  /// Whether an affine layer has a bias beside its weight.
  bool bias = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
};

/// Normalises over the last dimensions, whose sizes are `normalized_shape`.
class WICK_API LayerNorm : public Layer {
 public:
  explicit LayerNorm(const Ints& normalized_shape, const LayerNormOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override;

  OptionalTensor weight;
  OptionalTensor bias;

 private:
  Ints normalized_shape_;
  double eps_;
};

struct RMSNormOptions {
  /// Added to the mean square. The default is the epsilon of the dtype that the input is computed
  /// in.
  std::optional<double> eps = {};
  bool elementwise_affine = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
};

/// Divides by the root mean square over the last dimensions, whose sizes are `normalized_shape`.
class WICK_API RMSNorm : public Layer {
 public:
  explicit RMSNorm(const Ints& normalized_shape, const RMSNormOptions& options = {});

  void members(Members& member) override { member("weight", weight); }
  [[nodiscard]] Tensor forward(const Tensor& x) const override;

  OptionalTensor weight;

 private:
  Ints normalized_shape_;
  std::optional<double> eps_;
};

struct LocalResponseNormOptions {
  /// Multiplies the mean of the squares.
  double alpha = 1e-4;
  /// The power of the denominator.
  double beta = 0.75;
  /// Added to the denominator before its power is taken.
  double k = 1;
};

/// Divides each element of [N, C, ...] by `(k + alpha * m)^beta`, where `m` is the mean square over
/// the `size` channels around it.
class WICK_API LocalResponseNorm : public Layer {
 public:
  explicit LocalResponseNorm(std::int64_t size, const LocalResponseNormOptions& options = {});

  [[nodiscard]] Tensor forward(const Tensor& x) const override;

 private:
  std::int64_t size_;
  LocalResponseNormOptions options_;
};

}  // namespace wick::nn
