// Learning-rate schedules. Each takes the optimizer as its first argument. In C++ the optimizer
// must outlive the schedule, and must not be moved. A `Floats` is one number for all parameter
// groups, or one for each.
#pragma once

#include <wick/arguments.hpp>
#include <wick/optim.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wick::optim {

/// A learning-rate scheduler, which consists of a rule and a step count. The derived classes only
/// choose the rule, so any of them can be copied into a plain `LRScheduler`.
class WICK_API LRScheduler {
 public:
  /// The input of a rule, which computes one parameter group's learning rate after `step` steps.
  struct Query {
    std::int64_t step;
    std::size_t group;
    /// The group's `initial_lr`, and its current learning rate.
    double base_lr;
    double lr;
  };

  struct Rates {
    double lr;
    /// If it is unset, the group's momentum stays unchanged.
    std::optional<double> momentum = {};
  };

  using Rule = std::function<Rates(const Query&)>;

  /// Creates a custom scheduler, and applies its rule immediately for step 0. `name` appears in
  /// error messages and in the state dict.
  LRScheduler(Optimizer& optimizer, std::string name, Rule rule);

  /// Advances the schedule. Call it after each optimizer step, or after each epoch. If it fails,
  /// nothing changes.
  void step();
  [[nodiscard]] std::int64_t steps() const { return steps_; }

  /// Returns the step count and each group's learning rates, but not the scheduler's options.
  [[nodiscard]] StateDict state_dict() const;
  /// Restores the step count, and sets the optimizer's learning rates to the saved ones. If the
  /// state dict does not match, nothing changes.
  void load_state_dict(const StateDict& state);

 protected:
  /// Whether step 0 starts from the optimizer's learning rate, replaces it, or has already been
  /// taken.
  enum class Start : std::uint8_t { FromRate, OwnRate, Taken };

  LRScheduler(Optimizer& optimizer, std::string name, Rule rule, Start start);

  /// Returns the rules of `schedulers`, which must belong to `optimizer` and must not have stepped.
  static std::vector<Rule> rules_of(const char* name, const Optimizer& optimizer,
                                    const std::vector<LRScheduler>& schedulers);

 private:
  void apply(std::int64_t step, Start start);

  std::weak_ptr<std::vector<ParamGroup>> groups_;
  std::string name_;
  Rule rule_;
  std::int64_t steps_ = 0;
};

/// Maps a step count, or a cycle count, to a number.
using StepFunction = std::function<double(std::int64_t)>;

/// Sets the learning rate to the initial one times `lr_lambda(step)`. It takes one function for all
/// parameter groups, or one for each.
class WICK_API LambdaLR : public LRScheduler {
 public:
  LambdaLR(Optimizer& optimizer, std::vector<StepFunction> lr_lambda);
  LambdaLR(Optimizer& optimizer, const StepFunction& lr_lambda)
      : LambdaLR(optimizer, std::vector<StepFunction>{lr_lambda}) {}
};

/// Multiplies the learning rate by `lr_lambda(step)` at each step. It takes one function for all
/// parameter groups, or one for each.
class WICK_API MultiplicativeLR : public LRScheduler {
 public:
  MultiplicativeLR(Optimizer& optimizer, std::vector<StepFunction> lr_lambda);
  MultiplicativeLR(Optimizer& optimizer, const StepFunction& lr_lambda)
      : MultiplicativeLR(optimizer, std::vector<StepFunction>{lr_lambda}) {}
};

struct StepLROptions {
  /// The factor that multiplies the learning rate at each decay.
  double gamma = 0.1;
};

/// Multiplies the learning rate by `gamma` every `step_size` steps.
class WICK_API StepLR : public LRScheduler {
 public:
  StepLR(Optimizer& optimizer, std::int64_t step_size, const StepLROptions& options = {});
};

/// Multiplies the learning rate by `gamma` at each milestone.
class WICK_API MultiStepLR : public LRScheduler {
 public:
  MultiStepLR(Optimizer& optimizer, std::vector<std::int64_t> milestones,
              const StepLROptions& options = {});
};

/// Multiplies the learning rate by `gamma` at each step.
class WICK_API ExponentialLR : public LRScheduler {
 public:
  ExponentialLR(Optimizer& optimizer, double gamma);
};

struct ConstantLROptions {
  /// The factor that multiplies the learning rate during the first steps.
  double factor = 1.0 / 3;
  std::int64_t total_iters = 5;
};

/// Scales the learning rate by `factor` for the first `total_iters` steps.
class WICK_API ConstantLR : public LRScheduler {
 public:
  explicit ConstantLR(Optimizer& optimizer, const ConstantLROptions& options = {});
};

struct LinearLROptions {
  /// The factor that multiplies the learning rate at the start.
  double start_factor = 1.0 / 3;
  /// The factor that multiplies the learning rate at the end.
  double end_factor = 1;
  std::int64_t total_iters = 5;
};

/// Scales the learning rate by a factor that moves from its start to its end in `total_iters` equal
/// steps.
class WICK_API LinearLR : public LRScheduler {
 public:
  explicit LinearLR(Optimizer& optimizer, const LinearLROptions& options = {});
};

struct PolynomialLROptions {
  std::int64_t total_iters = 5;
  /// The polynomial's power.
  double power = 1;
};

/// Scales the learning rate by `(1 - step / total_iters)` to the `power`, down to zero.
class WICK_API PolynomialLR : public LRScheduler {
 public:
  explicit PolynomialLR(Optimizer& optimizer, const PolynomialLROptions& options = {});
};

struct CosineAnnealingLROptions {
  double eta_min = 0;
};

/// Lowers the learning rate to `eta_min` along half a cosine of `T_max` steps. After that it rises
/// again.
class WICK_API CosineAnnealingLR : public LRScheduler {
 public:
  CosineAnnealingLR(Optimizer& optimizer, std::int64_t T_max,
                    const CosineAnnealingLROptions& options = {});
};

struct CosineAnnealingWarmRestartsOptions {
  /// How many times longer each period is than the last.
  std::int64_t T_mult = 1;
  double eta_min = 0;
};

/// Lowers the learning rate along half a cosine of `T_0` steps, and then restarts. Each period is
/// `T_mult` times as long as the last.
class WICK_API CosineAnnealingWarmRestarts : public LRScheduler {
 public:
  CosineAnnealingWarmRestarts(Optimizer& optimizer, std::int64_t T_0,
                              const CosineAnnealingWarmRestartsOptions& options = {});
};

/// Whether the cycles' amplitude stays the same, halves with each cycle, or shrinks by `gamma` with
/// each step.
enum class CyclicMode : std::uint8_t { Triangular = 0, Triangular2 = 1, ExpRange = 2 };

/// Whether a cyclic schedule's scale function receives the cycle number, from 1, or the step count.
enum class ScaleMode : std::uint8_t { Cycle = 0, Iterations = 1 };

struct CyclicLROptions {
  /// The number of steps in which the learning rate rises.
  std::int64_t step_size_up = 2000;
  /// The number of steps in which the learning rate falls. The default is `step_size_up`.
  std::optional<std::int64_t> step_size_down = {};
  /// How the cycles' amplitude changes.
  CyclicMode mode = CyclicMode::Triangular;
  /// The decay of the amplitude at each step, in the mode `ExpRange`.
  double gamma = 1;
  /// Returns the factor that scales each cycle's amplitude, in place of `mode`.
  StepFunction scale_fn = {};
  /// Whether `scale_fn` receives the cycle number or the step count.
  ScaleMode scale_mode = ScaleMode::Cycle;
  /// Lowers the momentum as the learning rate rises, and raises it as the rate falls.
  bool cycle_momentum = true;
  Floats base_momentum = 0.8;
  Floats max_momentum = 0.9;
};

/// Cycles the learning rate linearly from `base_lr` to `max_lr` and back.
class WICK_API CyclicLR : public LRScheduler {
 public:
  CyclicLR(Optimizer& optimizer, const Floats& base_lr, const Floats& max_lr,
           const CyclicLROptions& options = {});
};

/// The curve along which a schedule moves between two learning rates.
enum class AnnealStrategy : std::uint8_t { Cos = 0, Linear = 1 };

struct SWALROptions {
  /// The steps that it takes to reach `swa_lr`.
  std::int64_t anneal_epochs = 10;
  /// The curve along which it gets there.
  AnnealStrategy anneal_strategy = AnnealStrategy::Cos;
};

/// Moves the learning rate from its present value to `swa_lr`, and keeps it there, for stochastic
/// weight averaging.
class WICK_API SWALR : public LRScheduler {
 public:
  SWALR(Optimizer& optimizer, const Floats& swa_lr, const SWALROptions& options = {});
};

struct OneCycleLROptions {
  /// The fraction of the steps in which the learning rate rises.
  double pct_start = 0.3;
  /// The curve of each phase.
  AnnealStrategy anneal_strategy = AnnealStrategy::Cos;
  /// Lowers the momentum as the learning rate rises, and raises it as the rate falls.
  bool cycle_momentum = true;
  Floats base_momentum = 0.85;
  Floats max_momentum = 0.95;
  /// The peak learning rate divided by the initial one.
  double div_factor = 25;
  /// The initial learning rate divided by the final one.
  double final_div_factor = 1e4;
  /// Adds a phase that returns to the initial learning rate before annealing to the final one.
  bool three_phase = false;
};

/// Raises the learning rate from `max_lr / div_factor` to `max_lr`, then anneals it to far below
/// its start.
class WICK_API OneCycleLR : public LRScheduler {
 public:
  OneCycleLR(Optimizer& optimizer, const Floats& max_lr, std::int64_t total_steps,
             const OneCycleLROptions& options = {});
};

/// Switches to the next schedule at each milestone. Each schedule starts from the initial learning
/// rate.
class WICK_API SequentialLR : public LRScheduler {
 public:
  SequentialLR(Optimizer& optimizer, const std::vector<LRScheduler>& schedulers,
               std::vector<std::int64_t> milestones);
};

/// Applies all of the schedules at each step, in order.
class WICK_API ChainedScheduler : public LRScheduler {
 public:
  ChainedScheduler(Optimizer& optimizer, const std::vector<LRScheduler>& schedulers);
};

/// Whether a metric is better when it is lower, or when it is higher.
enum class PlateauMode : std::uint8_t { Min = 0, Max = 1 };

/// Whether an improvement is measured relative to the best metric, or as a difference.
enum class ThresholdMode : std::uint8_t { Rel = 0, Abs = 1 };

struct ReduceLROnPlateauOptions {
  /// Whether a lower metric is better, or a higher one.
  PlateauMode mode = PlateauMode::Min;
  /// The factor that multiplies the learning rate at each reduction.
  double factor = 0.1;
  /// How many steps may pass with no improvement before the learning rate is reduced.
  std::int64_t patience = 10;
  /// By how much a metric must beat the best so far.
  double threshold = 1e-4;
  /// How `threshold` is measured.
  ThresholdMode threshold_mode = ThresholdMode::Rel;
  /// The number of steps after a reduction that do not count against the patience.
  std::int64_t cooldown = 0;
  /// The lower bound on the learning rate.
  Floats min_lr = 0.0;
  /// A reduction of the learning rate that is smaller than this is skipped.
  double eps = 1e-8;
};

/// Multiplies the learning rate by `factor` once a metric has not improved for more than `patience`
/// steps.
class WICK_API ReduceLROnPlateau {
 public:
  explicit ReduceLROnPlateau(Optimizer& optimizer, ReduceLROnPlateauOptions options = {});

  /// Reports the latest metric. A NaN counts as no improvement.
  void step(double metric);
  [[nodiscard]] std::int64_t steps() const { return progress_.steps; }

  /// Saves and restores the scheduler's progress and the learning rates, as `LRScheduler` does.
  [[nodiscard]] StateDict state_dict() const;
  void load_state_dict(const StateDict& state);

 private:
  struct Progress {
    std::int64_t steps = 0;
    double best = 0;
    std::int64_t bad_steps = 0;
    std::int64_t cooldown_left = 0;
  };

  std::weak_ptr<std::vector<ParamGroup>> groups_;
  ReduceLROnPlateauOptions options_;
  Progress progress_;
};

}  // namespace wick::optim
