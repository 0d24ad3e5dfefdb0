// Learning-rate schedules. Each takes the optimizer first. In C++ that must outlive the schedule,
// and must not be moved. A `Floats` is one number for all parameter groups, or one for each.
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

/// A schedule is a rule and a count of steps. The classes below only choose the rule, so any of
/// them can be copied into a plain `LRScheduler`.
class WICK_API LRScheduler {
 public:
  /// What a rule is asked: the rates of one group, after `step` steps.
  struct Query {
    std::int64_t step;
    std::size_t group;
    /// The group's `initial_lr`, and its rate now.
    double base_lr;
    double lr;
  };

  struct Rates {
    double lr;
    /// With none, the group keeps its own.
    std::optional<double> momentum = {};
  };

  using Rule = std::function<Rates(const Query&)>;

  /// A schedule of your own. The rule is applied at once, for step 0. `name` is for errors and for
  /// the state.
  LRScheduler(Optimizer& optimizer, std::string name, Rule rule);

  /// Call it after each of the optimizer's steps, or epochs. If it fails, nothing changes.
  void step();
  [[nodiscard]] std::int64_t steps() const { return steps_; }

  /// The count of steps, and each group's rates. The schedule's options are not in it.
  [[nodiscard]] StateDict state_dict() const;
  /// It also gives the optimizer those rates. If the state does not fit, nothing changes.
  void load_state_dict(const StateDict& state);

 protected:
  /// Whether step 0 starts from the optimizer's rate, replaces it, or has been taken already.
  enum class Start : std::uint8_t { FromRate, OwnRate, Taken };

  LRScheduler(Optimizer& optimizer, std::string name, Rule rule, Start start);

  /// The rules of fresh schedules of that optimizer.
  static std::vector<Rule> rules_of(const char* name, const Optimizer& optimizer,
                                    const std::vector<LRScheduler>& schedulers);

 private:
  void apply(std::int64_t step, Start start);

  std::weak_ptr<std::vector<ParamGroup>> groups_;
  std::string name_;
  Rule rule_;
  std::int64_t steps_ = 0;
};

/// A number for each count of steps, or of cycles.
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
  /// The factor of each decay.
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
  /// What the learning rate is multiplied by at first.
  double factor = 1.0 / 3;
  std::int64_t total_iters = 5;
};

/// Scales the learning rate by `factor` for the first `total_iters` steps.
class WICK_API ConstantLR : public LRScheduler {
 public:
  explicit ConstantLR(Optimizer& optimizer, const ConstantLROptions& options = {});
};

struct LinearLROptions {
  /// The first factor of the learning rate.
  double start_factor = 1.0 / 3;
  /// The last factor of the learning rate.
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

/// A cycle's height stays the same, halves with each cycle, or shrinks by `gamma` with each step.
enum class CyclicMode : std::uint8_t { Triangular = 0, Triangular2 = 1, ExpRange = 2 };

/// Whether a cyclic schedule's function is given the cycle's number, from 1, or the step's.
enum class ScaleMode : std::uint8_t { Cycle = 0, Iterations = 1 };

struct CyclicLROptions {
  /// The number of steps in which the learning rate rises.
  std::int64_t step_size_up = 2000;
  /// The number of steps in which it falls. The default is `step_size_up`.
  std::optional<std::int64_t> step_size_down = {};
  /// How the cycles' height changes.
  CyclicMode mode = CyclicMode::Triangular;
  /// The decay of the height at each step, in the mode `ExpRange`.
  double gamma = 1;
  /// Gives each cycle's height, in place of `mode`.
  StepFunction scale_fn = {};
  /// What `scale_fn` is given.
  ScaleMode scale_mode = ScaleMode::Cycle;
  /// Lowers the momentum as the learning rate rises, and raises it as the rate falls.
  bool cycle_momentum = true;
  Floats base_momentum = 0.8;
  Floats max_momentum = 0.9;
};

/// Moves the learning rate from `base_lr` to `max_lr` and back in straight lines, again and again.
class WICK_API CyclicLR : public LRScheduler {
 public:
  CyclicLR(Optimizer& optimizer, const Floats& base_lr, const Floats& max_lr,
           const CyclicLROptions& options = {});
};

/// The curve along which a schedule moves between two learning rates.
enum class AnnealStrategy : std::uint8_t { Cos = 0, Linear = 1 };

struct OneCycleLROptions {
  /// The share of the steps in which the learning rate rises.
  double pct_start = 0.3;
  /// The curve of each phase.
  AnnealStrategy anneal_strategy = AnnealStrategy::Cos;
  /// Lowers the momentum as the learning rate rises, and raises it as the rate falls.
  bool cycle_momentum = true;
  Floats base_momentum = 0.85;
  Floats max_momentum = 0.95;
  /// The peak learning rate divided by the first.
  double div_factor = 25;
  /// The first learning rate divided by the last.
  double final_div_factor = 1e4;
  /// Returns to the first learning rate before it falls to the last.
  bool three_phase = false;
};

/// Raises the learning rate from `max_lr / div_factor` to `max_lr`, then anneals it to far below
/// its start.
class WICK_API OneCycleLR : public LRScheduler {
 public:
  OneCycleLR(Optimizer& optimizer, const Floats& max_lr, std::int64_t total_steps,
             const OneCycleLROptions& options = {});
};

/// Hands over to the next schedule at each milestone. That one starts from the initial rate.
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
  /// What each cut multiplies the learning rate by.
  double factor = 0.1;
  /// How many steps may pass with no improvement before a cut.
  std::int64_t patience = 10;
  /// By how much a metric must beat the best so far.
  double threshold = 1e-4;
  /// How `threshold` is measured.
  ThresholdMode threshold_mode = ThresholdMode::Rel;
  /// The steps after a cut that do not count against the patience.
  std::int64_t cooldown = 0;
  /// The learning rate below which no cut goes.
  Floats min_lr = 0.0;
  /// A cut that is smaller than this is not made.
  double eps = 1e-8;
};

/// Multiplies the learning rate by `factor` once a metric has not improved for more than `patience`
/// steps.
class WICK_API ReduceLROnPlateau {
 public:
  explicit ReduceLROnPlateau(Optimizer& optimizer, ReduceLROnPlateauOptions options = {});

  /// NaN is no improvement.
  void step(double metric);
  [[nodiscard]] std::int64_t steps() const { return progress_.steps; }

  /// As those of `LRScheduler`.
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
