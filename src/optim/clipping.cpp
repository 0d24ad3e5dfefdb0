#include <wick/optim.hpp>

#include <cmath>
#include <unordered_set>

#include "ops/op.hpp"
#include "optim/stored_gradient.hpp"

namespace wick::optim {
namespace {

/// Returns the distinct, non-empty gradients, after checking that all of them are writable.
std::vector<Tensor> gradients_of(const std::vector<Tensor>& parameters) {
  std::vector<Tensor> grads;
  std::unordered_set<const TensorImpl*> seen;
  for (const Tensor& parameter : parameters) {
    const Tensor grad = stored_gradient(parameter);
    if (!grad.defined() || grad.numel() == 0 || !seen.insert(&impl(grad)).second) continue;
    check_writable(grad);
    grads.push_back(grad);
  }
  return grads;
}

Tensor total_norm(const std::vector<Tensor>& grads, double order) {
  std::vector<Tensor> norms;
  for (const Tensor& grad : grads) {
    // The norm of a float16 tensor can overflow float16.
    const DType wide = promote_types(grad.dtype(), DType::Float32);
    norms.push_back(to(vector_norm(to(grad, wide), order), grads[0].device()));
  }
  return vector_norm(stack(norms), order);
}

}  // namespace

Tensor clip_grad_norm_(const std::vector<Tensor>& parameters, double max_norm,
                       const ClipGradNormOptions& options) {
  const Op op("clip_grad_norm_");
  if (!(max_norm >= 0)) fail(ErrorKind::Value, "max_norm must be 0 or more, not {}", max_norm);
  if (!(options.norm_type > 0))
    fail(ErrorKind::Value, "norm_type must be positive, not {}", options.norm_type);
  const NoGrad no_grad;
  const Uninterrupted whole;
  const std::vector<Tensor> grads = gradients_of(parameters);
  if (grads.empty()) return zeros({});

  Tensor norm = total_norm(grads, options.norm_type);
  if (options.error_if_nonfinite && !std::isfinite(norm.item<double>())) {
    fail(ErrorKind::Value, "the norm of the gradients is {}, so they cannot be clipped",
         norm.item<double>());
  }
  const Tensor factor = clamp_max(max_norm / (norm + 1e-6), 1);
  // The shortcut is for the CPU only, because reading the factor would synchronise a GPU.
  if (factor.device().is_cpu() && factor.item<double>() == 1) return norm;
  for (const Tensor& grad : grads) mul_(grad, to(factor, grad.device()));
  note_changed_gradients(parameters);
  return norm;
}

void clip_grad_value_(const std::vector<Tensor>& parameters, double clip_value) {
  const Op op("clip_grad_value_");
  if (!(clip_value >= 0))
    fail(ErrorKind::Value, "clip_value must be 0 or more, not {}", clip_value);
  const NoGrad no_grad;
  const Uninterrupted whole;
  const std::vector<Tensor> grads = gradients_of(parameters);
  for (const Tensor& grad : grads) check_floating(grad, "a gradient");
  for (const Tensor& grad : grads) clamp_(grad, -clip_value, clip_value);
  note_changed_gradients(parameters);
}

}  // namespace wick::optim
