#include <wick/grad_scaler.hpp>

#include <algorithm>
#include <cmath>

#include "autograd/history.hpp"
#include "ops/op.hpp"
#include "optim/runs.hpp"
#include "optim/stored_gradient.hpp"
#include "tensor/capture.hpp"

namespace wick::optim {
namespace {

void check_scale(double scale) {
  if (!(scale > 0 && std::isfinite(static_cast<float>(scale)))) {
    fail(ErrorKind::Value, "the scale must be positive and finite in float32, not {}", scale);
  }
}

}  // namespace

GradScaler::GradScaler(const GradScalerOptions& options) : options_(options) {
  const Op op("GradScaler");
  check_scale(options.init_scale);
  if (!(options.growth_factor > 1 && options.backoff_factor > 0 && options.backoff_factor < 1)) {
    fail(ErrorKind::Value,
         "growth_factor must be above 1 and backoff_factor between 0 and 1, but they are {} and {}",
         options.growth_factor, options.backoff_factor);
  }
  if (options.growth_interval < 1) {
    fail(ErrorKind::Value, "growth_interval must be positive, not {}", options.growth_interval);
  }
  scale_ = full({}, options.init_scale);
  growth_tracker_ = full({}, 0);
}

GradScaler::Progress* GradScaler::progress_of(const Optimizer& optimizer) {
  const auto found = std::ranges::find(unscaled_, &optimizer, &Progress::optimizer);
  return found != unscaled_.end() ? &*found : nullptr;
}

Tensor GradScaler::scale(const Tensor& loss) {
  const Op op("scale");
  if (!options_.enabled) return loss;
  // The scaler's state moves to the first GPU that a loss is on, and stays there.
  if (scale_.device().is_cpu()) {
    const OutsideCapture once;
    scale_ = to(scale_, loss.device());
    growth_tracker_ = to(growth_tracker_, loss.device());
  }
  return loss * to(scale_, loss.device());
}

void GradScaler::unscale_(Optimizer& optimizer) {
  const Op op("unscale_");
  if (!options_.enabled) return;
  if (progress_of(optimizer) != nullptr) {
    fail(ErrorKind::Value, "these gradients have been unscaled already: call update first");
  }
  const NoGrad no_grad;
  const Uninterrupted whole;
  std::vector<Tensor> grads;
  for (const Tensor& parameter : optimizer.parameters()) {
    autograd::check_gradient_is_whole(parameter);
    Tensor grad = stored_gradient(parameter);
    if (!grad.defined() || grad.numel() == 0) continue;
    if (real_dtype(grad.dtype()) == DType::Float16) {
      fail(ErrorKind::DType,
           "a gradient is {}, in which it would underflow: keep the parameters in float32",
           grad.dtype());
    }
    if (!is_dense(grad)) parameter.set_grad(grad = clone(grad));
    grads.push_back(real_run(grad));
  }

  Tensor overflowed = full({}, false, {.device = scale_.device()});
  for_each_run(grads, std::identity(), [&](std::span<const Tensor> run) {
    const Device device = run[0].device();
    const Tensor found = to(overflowed, device);
    std::vector<Tensor> outputs(run.begin(), run.end());
    outputs.push_back(found);
    launch_lists(kernel::Unscale{}, outputs, {to(scale_, device)});
    overflowed = to(found, scale_.device());
  });
  note_changed_gradients(optimizer.parameters());
  unscaled_.push_back({&optimizer, overflowed});
}

void GradScaler::step(Optimizer& optimizer) {
  const Op op("step");
  if (!options_.enabled) {
    optimizer.step();
    return;
  }
  const Uninterrupted whole;
  if (progress_of(optimizer) == nullptr) unscale_(optimizer);
  Progress& progress = *progress_of(optimizer);
  if (progress.stepped) fail(ErrorKind::Value, "this optimizer has stepped: call update first");
  // The flag is set even if the step fails. Otherwise the next step would treat new gradients as
  // already unscaled.
  progress.stepped = true;
  optimizer.step_unless(progress.overflowed);
}

Tensor GradScaler::step(Optimizer& optimizer, const Closure& closure) {
  if (!options_.enabled || !closure) return optimizer.step(closure);
  if (progress_of(optimizer) != nullptr)
    fail(ErrorKind::Value, "step: these gradients have been unscaled already: call update first");
  const auto forget = [&] {
    std::erase_if(unscaled_, [&](const Progress& each) { return each.optimizer == &optimizer; });
  };
  struct Overflow : std::exception {};
  std::optional<Tensor> first_loss;
  try {
    return optimizer.step([&] {
      forget();
      Tensor loss = closure();
      if (!first_loss) first_loss = loss;
      // A closure that clips the gradients has unscaled them itself.
      if (progress_of(optimizer) == nullptr) unscale_(optimizer);
      Progress& progress = *progress_of(optimizer);
      progress.stepped = true;
      if (progress.overflowed.item<bool>()) throw Overflow();
      return loss;
    });
  } catch (const Overflow&) {
    return *first_loss;
  } catch (...) {
    forget();
    throw;
  }
}

void GradScaler::update() {
  const Op op("update");
  if (!options_.enabled) return;
  if (unscaled_.empty()) fail(ErrorKind::Value, "no optimizer has stepped since the last update");
  const Uninterrupted whole;
  Tensor overflowed = unscaled_[0].overflowed;
  for (const Progress& other : std::span(unscaled_).subspan(1)) {
    overflowed = logical_or(overflowed, other.overflowed);
  }
  const Tensor streak = growth_tracker_ + 1;
  const Tensor due = streak >= options_.growth_interval;
  const Tensor grown = scale_ * options_.growth_factor;
  const Tensor raised = where(logical_and(due, isfinite(grown)), grown, scale_);
  copy_(scale_, where(overflowed, scale_ * options_.backoff_factor, raised));
  copy_(growth_tracker_, where(logical_or(overflowed, due), 0, streak));
  unscaled_.clear();
}

GradScalerState GradScaler::get_state() const {
  const Op op("get_state");
  if (!options_.enabled) return {1, 0};
  return {scale_.item<double>(), growth_tracker_.item<int64_t>()};
}

void GradScaler::set_state(const GradScalerState& state) {
  const Op op("set_state");
  check_scale(state.scale);
  fill_(scale_, state.scale);
  fill_(growth_tracker_, state.growth_tracker);
}

}  // namespace wick::optim
