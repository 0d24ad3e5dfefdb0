// Loss scaling.
#pragma once

#include <wick/optim.hpp>

#include <cstdint>
#include <vector>

namespace wick::optim {

/// The options of `GradScaler`.
struct GradScalerOptions {
  /// The first scale.
  double init_scale = 65536;
  /// Multiplies the scale after `growth_interval` steps without overflow.
  double growth_factor = 2;
  /// Multiplies the scale after a step that overflowed.
  double backoff_factor = 0.5;
  /// The number of steps without overflow that raise the scale.
  std::int64_t growth_interval = 2000;
  /// If it is false, nothing is scaled and no step is skipped.
  bool enabled = true;
};

/// All that a scaler remembers between two steps.
struct GradScalerState {
  double scale = 0;
  /// The steps since the scale last changed.
  std::int64_t growth_tracker = 0;
};

/// Scales the loss so that float16 gradients do not underflow, and skips a step whose gradients
/// overflow. With Wick's optimizers it never waits for the device, so a `Graph` can capture it.
class WICK_API GradScaler {
 public:
  explicit GradScaler(const GradScalerOptions& options = {});
  GradScaler(GradScaler&&) noexcept = default;
  GradScaler& operator=(GradScaler&&) noexcept = default;
  ~GradScaler() = default;

  [[nodiscard]] Tensor scale(const Tensor& loss);
  /// Divides the gradients by the scale, as clipping needs. Otherwise `step` does it.
  void unscale_(Optimizer& optimizer);
  /// Steps the optimizer, unless one of its gradients is infinite or NaN.
  void step(Optimizer& optimizer);
  /// Lowers the scale if a step was skipped, and raises it after `growth_interval` good ones. Call
  /// it once all optimizers have stepped.
  void update();

  /// These two wait for the device.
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
