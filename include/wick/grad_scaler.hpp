// Loss scaling.
#pragma once

#include <wick/optim.hpp>

#include <cstdint>
#include <vector>

namespace wick::optim {

/// The options of `GradScaler`.
struct GradScalerOptions {
  /// The initial loss scale.
  double init_scale = 65536;
  /// Multiplies the scale after `growth_interval` steps without overflow.
  double growth_factor = 2;
  /// Multiplies the scale after a step that overflowed.
  double backoff_factor = 0.5;
  /// The number of consecutive steps without overflow after which the scale grows.
  std::int64_t growth_interval = 2000;
  /// If it is false, nothing is scaled and no step is skipped.
  bool enabled = true;
};

/// The complete state of a gradient scaler between two steps.
struct GradScalerState {
  double scale = 0;
  /// The number of steps since the scale last changed.
  std::int64_t growth_tracker = 0;
};

/// Scales the loss so that float16 gradients do not underflow, and skips a step whose gradients
/// overflow. With fused optimizers it never synchronises with the device, so a `Graph` can
/// capture it.
class WICK_API GradScaler {
 public:
  explicit GradScaler(const GradScalerOptions& options = {});
  GradScaler(GradScaler&&) noexcept = default;
  GradScaler& operator=(GradScaler&&) noexcept = default;
  ~GradScaler() = default;

  [[nodiscard]] Tensor scale(const Tensor& loss);
  /// Divides the gradients by the scale. Call it before gradient clipping. Otherwise `step` calls
  /// it for you.
  void unscale_(Optimizer& optimizer);
  /// Steps the optimizer, unless one of its gradients is infinite or NaN.
  void step(Optimizer& optimizer);
  /// Steps with a closure, which runs the backward pass of the scaled loss and returns the unscaled
  /// one. An overflow in any of its calls skips the whole step. It synchronises with the device.
  Tensor step(Optimizer& optimizer, const Closure& closure);
  /// Lowers the scale if a step was skipped, and raises it after `growth_interval` steps without
  /// overflow. Call it after all optimizers have stepped.
  void update();

  /// `get_scale` and `get_state` synchronise with the device.
  [[nodiscard]] double get_scale() const { return get_state().scale; }
  [[nodiscard]] GradScalerState get_state() const;
  void set_state(const GradScalerState& state);

 private:
  struct Progress {
    const Optimizer* optimizer;
    Tensor overflowed;
    bool stepped = false;
  };

  Progress* progress_of(const Optimizer& optimizer);

  GradScalerOptions options_;
  Tensor scale_;
  Tensor growth_tracker_;
  /// The optimizers that have been unscaled since the last update.
  std::vector<Progress> unscaled_;
};

}  // namespace wick::optim
