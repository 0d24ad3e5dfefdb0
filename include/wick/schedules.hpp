#pragma once

#include <wick/optim.hpp>

#include <cstdint>

namespace wick::optim {

/// Sets an optimizer's learning rate as training goes on. The optimizer must outlive it, unmoved.
class WICK_API LRScheduler {
 public:
  virtual ~LRScheduler() = default;

  /// Call it after each of the optimizer's steps.
  void step();
  [[nodiscard]] std::int64_t steps() const { return steps_; }

 protected:
  explicit LRScheduler(Optimizer& optimizer) : optimizer_(&optimizer) {}
  LRScheduler(const LRScheduler&) = default;
  LRScheduler& operator=(const LRScheduler&) = default;

  /// Gives the optimizer its settings for after `steps` steps. A constructor calls it with 0.
  virtual void apply(Optimizer& optimizer, std::int64_t steps) = 0;

 private:
  Optimizer* optimizer_;
  std::int64_t steps_ = 0;
};

enum class AnnealStrategy : std::uint8_t { Cos = 0, Linear = 1 };

struct OneCycleOptions {
  double pct_start = 0.3;
  AnnealStrategy anneal_strategy = AnnealStrategy::Cos;
  /// Lowers the momentum as the rate rises, and raises it as the rate falls.
  bool cycle_momentum = true;
  double base_momentum = 0.85;
  double max_momentum = 0.95;
  double div_factor = 25;
  double final_div_factor = 1e4;
  bool three_phase = false;
};

/// Raises the rate from `max_lr / div_factor` to `max_lr`, then anneals it to far below its start.
class WICK_API OneCycleLR final : public LRScheduler {
 public:
  OneCycleLR(Optimizer& optimizer, double max_lr, std::int64_t total_steps,
             const OneCycleOptions& options = {});

 private:
  void apply(Optimizer& optimizer, std::int64_t steps) override;

  double max_lr_;
  std::int64_t total_steps_;
  OneCycleOptions options_;
};

}  // namespace wick::optim
