// Optimizers. Each takes the parameters to update, and then its options.
#pragma once

#include <wick/state_dict.hpp>
#include <wick/tensor.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

namespace wick::detail {
class ComposedOptimizer;
class FusedOptimizer;
struct OptimizerAccess;
}  // namespace wick::detail

namespace wick::optim {

/// How Muon scales the learning rate of a matrix: by `sqrt(max(1, rows / columns))`, by
/// `0.2 * sqrt(max(rows, columns))`, or by `sqrt(rows / columns)`.
enum class AdjustLR : std::uint8_t { Original = 0, MatchRmsAdamw = 1, SpectralUnclamped = 2 };

/// Clears the gradients, computes the loss, runs its backward pass, and returns the loss.
using Closure = std::function<Tensor()>;

/// The options of one parameter group. Only the options of the group's optimizer are accepted, and
/// those left unset take the values given to the optimizer's constructor.
struct ParamGroupOptions {
  std::optional<double> lr = {};
  /// The momentum factor: the fraction of the previous update that carries into the next.
  std::optional<double> momentum = {};
  std::optional<double> dampening = {};
  std::optional<std::array<double, 2>> betas = {};
  /// The decay rate of RMSprop's moving averages.
  std::optional<double> alpha = {};
  std::optional<double> lr_decay = {};
  /// Added to the denominator for numerical stability.
  std::optional<double> eps = {};
  std::optional<double> weight_decay = {};
  std::optional<double> initial_accumulator_value = {};
  std::optional<bool> nesterov = {};
  std::optional<bool> amsgrad = {};
  std::optional<bool> centered = {};
  std::optional<bool> maximize = {};
  std::optional<bool> decoupled_weight_decay = {};
  /// How fast NAdam's momentum rises toward its first beta.
  std::optional<double> momentum_decay = {};
  std::optional<double> rho = {};
  std::optional<double> beta2_decay = {};
  std::optional<double> eps1 = {};
  std::optional<double> eps2 = {};
  /// Adafactor scales an update down if its root mean square is above this.
  std::optional<double> d = {};
  std::optional<std::array<double, 3>> ns_coefficients = {};
  std::optional<std::int64_t> ns_steps = {};
  std::optional<AdjustLR> adjust_lr_fn = {};

  friend bool operator==(const ParamGroupOptions&, const ParamGroupOptions&) = default;
};

struct ParamGroup {
  std::vector<Tensor> params;
  ParamGroupOptions options;
  /// The learning rate that schedulers start from. The group's first scheduler sets it.
  std::optional<double> initial_lr = {};
};

/// Updates parameters from their gradients. If a parameter is cast or moved to another device, its
/// optimizer state follows. For a float16 or bfloat16 parameter, the optimizer updates a float32
/// master weight and rounds that into the parameter.
class WICK_API Optimizer {
 public:
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  virtual ~Optimizer() = default;

  /// Updates each parameter that has a gradient. Cancellation never interrupts a step halfway.
  /// After a failed backward pass it throws, and no parameter changes.
  void step();
  /// Calls `closure` with gradient recording enabled, steps, and returns the loss of its first
  /// call. Only `LBFGS` needs a closure, and calls it more than once.
  Tensor step(const Closure& closure);
  /// Resets the gradients to undefined, or fills them with zeros if `set_to_none` is false.
  void zero_grad(bool set_to_none = true);

  /// Adds a parameter group. Options left unset take the values given to the constructor.
  void add_param_group(std::vector<Tensor> parameters, const ParamGroupOptions& options = {});
  /// Returns the parameter groups. The first holds the parameters given to the constructor.
  [[nodiscard]] const std::vector<ParamGroup>& param_groups() const;
  /// Returns the parameters of all groups, in order.
  [[nodiscard]] const std::vector<Tensor>& parameters() const { return parameters_; }

  [[nodiscard]] double lr(std::size_t group = 0) const;
  /// Sets the learning rate. Here and in `set_momentum`, omitting `group` changes every group.
  void set_lr(double lr, std::optional<std::size_t> group = {});
  /// Sets the momentum, or Adam's first beta. It throws if the optimizer has neither.
  void set_momentum(double momentum, std::optional<std::size_t> group = {});

  /// Returns each group's options, under names like "param_groups.0.lr", and each parameter's
  /// state, under names like "state.0.exp_avg" and "state.0.master". The buffers are shared, not
  /// copied.
  [[nodiscard]] virtual StateDict state_dict() const;
  /// Restores the state and the groups' options. If the state dict does not match, nothing changes.
  virtual void load_state_dict(const StateDict& state);

 protected:
  /// The parameters must be distinct leaf tensors. `defaults` sets every option that this kind of
  /// optimizer accepts, and must include `lr`.
  Optimizer(std::vector<Tensor> parameters, const ParamGroupOptions& defaults);
  Optimizer(Optimizer&&) noexcept = default;
  Optimizer& operator=(Optimizer&&) noexcept = default;

  /// Updates `parameter` in place. It is `parameters()[index]`, or that parameter's master weight.
  /// Gradient recording is disabled. `parameter` and `grad` are dense, and have the same strides
  /// and dtype.
  virtual void update(std::size_t index, const Tensor& parameter, const Tensor& grad,
                      const ParamGroupOptions& options) = 0;

 private:
  friend class GradScaler;
  friend class LBFGS;
  friend class detail::ComposedOptimizer;
  friend class detail::FusedOptimizer;
  friend struct detail::OptimizerAccess;

  struct Update {
    std::size_t index;
    Tensor parameter;
    /// The gradient of a master weight stays in half precision here, so that only one float32 copy
    /// of a gradient exists at a time.
    Tensor grad;
    /// For a row-sparse gradient, `parameter` is a copy of these rows of `table`, and `grad` has
    /// only those rows too.
    Tensor rows = {};
    Tensor table = {};

    [[nodiscard]] const Tensor& whole() const { return rows.defined() ? table : parameter; }
  };
  using Updates = std::vector<Update>;

  /// Both do nothing if the bool tensor `skip` is true. `update_all` takes one list of updates for
  /// each parameter group.
  void step_unless(const OptionalTensor& skip);
  virtual void update_all(const std::vector<Updates>& groups, const OptionalTensor& skip);
  virtual Tensor step_with(const Closure& closure);
  /// Whether a step may leave alone the rows that a row-sparse gradient lacks.
  [[nodiscard]] virtual bool takes_rows(const Tensor& parameter,
                                        const ParamGroupOptions& options) const;
  /// Throws if the optimizer cannot take these parameters as another group.
  virtual void check_new_group(const std::vector<Tensor>& parameters) const;
  /// Throws if a closure or an update function has called back into the optimizer.
  void check_idle() const;
  [[nodiscard]] std::optional<Update> update_of(std::size_t index,
                                                const ParamGroupOptions& options);

  ParamGroupOptions defaults_;
  std::vector<Tensor> parameters_;
  std::unordered_set<const detail::TensorImpl*> known_;
  /// The master weights, by parameter index. Only half-precision parameters that have been stepped
  /// have one.
  std::vector<Tensor> masters_;
  /// True between `load_state_dict` and the next step.
  bool masters_are_loaded_ = false;
  bool is_stepping_ = false;
  /// Shared with schedulers, and with GPU graphs that have captured a step.
  std::shared_ptr<std::vector<ParamGroup>> groups_ = std::make_shared<std::vector<ParamGroup>>();
};

}  // namespace wick::optim
