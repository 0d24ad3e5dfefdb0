#include <wick/nn/normalization.hpp>

#include <array>

#include "nn/fusion.hpp"
#include "nn/parameters.hpp"

namespace wick::nn {
namespace {

constexpr std::array kBatchNames{"BatchNorm1d", "BatchNorm2d", "BatchNorm3d"};
constexpr std::array kInstanceNames{"InstanceNorm1d", "InstanceNorm2d", "InstanceNorm3d"};
constexpr std::array kAxes{"L", "H, W", "D, H, W"};

}  // namespace

NormBase::NormBase(const char* name, int64_t axes, int64_t num_features,
                   const BatchNormOptions& options)
    : axes_(axes), options_(options) {
  const ParameterMaker make(name, options);
  if (options.cumulative) options_.momentum.reset();
  if (options.affine) weight = make.filled({num_features}, 1);
  if (options.affine && options.bias) bias = make.filled({num_features}, 0);
  if (options.track_running_stats) {
    running_mean = zeros({num_features}, {options.dtype, options.device});
    running_var = ones_like(running_mean);
    num_batches_tracked = zeros({}, {DType::Int64, options.device});
  }
}

void NormBase::members(Members& member) {
  member("weight", weight);
  member("bias", bias);
  member.buffer("running_mean", running_mean);
  member.buffer("running_var", running_var);
  member.buffer("num_batches_tracked", num_batches_tracked);
}

BatchNormBase::BatchNormBase(int64_t axes, int64_t num_features, const BatchNormOptions& options)
    : NormBase(kBatchNames.at(axes - 1), axes, num_features, options) {}

Tensor BatchNormBase::fused(const Tensor& x, Activation activation) const {
  return detail::Fusion::normalize(*this, x, activation, nullptr);
}

InstanceNormBase::InstanceNormBase(int64_t axes, int64_t num_features,
                                   const InstanceNormOptions& options)
    : NormBase(kInstanceNames.at(axes - 1), axes, num_features,
               {options.eps, options.momentum, options.affine, options.track_running_stats,
                options.device, options.dtype, options.bias}) {}

Tensor InstanceNormBase::forward(const Tensor& x) const {
  const Running running(*this);
  const Op op("instance_norm");
  if (x.dim() == axes_ + 1) return squeeze(InstanceNormBase::forward(unsqueeze(x, 0)), 0);
  if (x.dim() != axes_ + 2) {
    fail(ErrorKind::Shape, "{0} takes [N, C, {1}] or [C, {1}], not {2}", kInstanceNames[axes_ - 1],
         kAxes[axes_ - 1], x.shape());
  }
  return instance_norm(
      x, {running_mean, running_var, weight, bias, training() || !running_mean.defined(),
          *options_.momentum, options_.eps});
}

GroupNorm::GroupNorm(int64_t num_groups, int64_t num_channels, const GroupNormOptions& options)
    : num_groups_(num_groups), eps_(options.eps) {
  const ParameterMaker make("GroupNorm", options);
  if (num_groups < 1 || num_channels % num_groups != 0) {
    fail(ErrorKind::Value, "{} channels cannot form {} equal groups", num_channels, num_groups);
  }
  if (options.affine) weight = make.filled({num_channels}, 1);
  if (options.affine && options.bias) bias = make.filled({num_channels}, 0);
}

void GroupNorm::members(Members& member) {
  member("weight", weight);
  member("bias", bias);
}

Tensor GroupNorm::forward(const Tensor& x) const {
  const Running running(*this);
  return group_norm(x, num_groups_, {weight, bias, eps_});
}

LayerNorm::LayerNorm(const Ints& normalized_shape, const LayerNormOptions& options)
    : normalized_shape_(normalized_shape), eps_(options.eps) {
  const ParameterMaker make("LayerNorm", options);
  if (options.elementwise_affine) weight = make.filled(normalized_shape, 1);
  if (options.elementwise_affine && options.bias) bias = make.filled(normalized_shape, 0);
}

void LayerNorm::members(Members& member) {
  member("weight", weight);
  member("bias", bias);
}

Tensor LayerNorm::forward(const Tensor& x) const {
  const Running running(*this);
  return layer_norm(x, normalized_shape_, {weight, bias, eps_});
}

RMSNorm::RMSNorm(const Ints& normalized_shape, const RMSNormOptions& options)
    : normalized_shape_(normalized_shape), eps_(options.eps) {
  if (options.elementwise_affine)
    weight = ParameterMaker("RMSNorm", options).filled(normalized_shape, 1);
}

Tensor RMSNorm::forward(const Tensor& x) const {
  const Running running(*this);
  return rms_norm(x, normalized_shape_, {weight, eps_});
}

LocalResponseNorm::LocalResponseNorm(int64_t size, const LocalResponseNormOptions& options)
    : size_(size), options_(options) {
  const Op op("LocalResponseNorm");
  if (size < 1) fail(ErrorKind::Value, "the size must be positive, not {}", size);
}

Tensor LocalResponseNorm::forward(const Tensor& x) const {
  return local_response_norm(x, size_, {options_.alpha, options_.beta, options_.k});
}

}  // namespace wick::nn
