// Optimizers. Each takes the parameters to update, and then its options.
#pragma once

#include <wick/state_dict.hpp>
#include <wick/tensor.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

namespace wick::detail {
class FusedOptimizer;
struct FusedState;
struct OptimizerAccess;
struct UpdateRule;
}  // namespace wick::detail

namespace wick::optim {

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
  friend class detail::FusedOptimizer;
  friend struct detail::OptimizerAccess;

  struct Update {
    std::size_t index;
    Tensor parameter;
    /// The gradient of a master weight stays in half precision here, so that only one float32 copy
    /// of a gradient exists at a time.
    Tensor grad;
  };
  using Updates = std::vector<Update>;

  /// Both do nothing if the bool tensor `skip` is true. `update_all` takes one list of updates for
  /// each parameter group.
  void step_unless(const OptionalTensor& skip);
  virtual void update_all(const std::vector<Updates>& groups, const OptionalTensor& skip);

  ParamGroupOptions defaults_;
  std::vector<Tensor> parameters_;
  std::unordered_set<const detail::TensorImpl*> known_;
  /// The master weights, by parameter index. Only half-precision parameters that have been stepped
  /// have one.
  std::vector<Tensor> masters_;
  /// True between `load_state_dict` and the next step.
  bool masters_are_loaded_ = false;
  /// Shared with schedulers, and with GPU graphs that have captured a step.
  std::shared_ptr<std::vector<ParamGroup>> groups_ = std::make_shared<std::vector<ParamGroup>>();
};

}  // namespace wick::optim

namespace wick::detail {

/// The base of the built-in optimizers, whose step is a fused kernel and whose state stays on the
/// device.
class WICK_API FusedOptimizer : public optim::Optimizer {
 public:
  [[nodiscard]] StateDict state_dict() const override;
  void load_state_dict(const StateDict& state) override;

 protected:
  /// `rule` must outlive the optimizer.
  FusedOptimizer(const UpdateRule& rule, std::vector<Tensor> parameters,
                 const optim::ParamGroupOptions& defaults);

 private:
  void update(std::size_t index, const Tensor& parameter, const Tensor& grad,
              const optim::ParamGroupOptions& options) final;
  void update_all(const std::vector<Updates>& groups, const OptionalTensor& skip) final;
  void update_group(const Updates& updates, const optim::ParamGroupOptions& options,
                    const OptionalTensor& skip, const OptionalTensor& rates);

  std::shared_ptr<FusedState> state_;
};

}  // namespace wick::detail

namespace wick::optim {

struct SGDOptions {
  double lr = 1e-3;
  /// The momentum factor: the fraction of the previous update that carries into the next.
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  bool nesterov = false;
  bool maximize = false;
};

/// Stochastic gradient descent, with optional momentum.
class WICK_API SGD : public detail::FusedOptimizer {
 public:
  explicit SGD(std::vector<Tensor> parameters, const SGDOptions& options = {});
};

struct AdamOptions {
  double lr = 1e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  /// Added to the denominator for numerical stability.
  double eps = 1e-8;
  double weight_decay = 0;
  bool amsgrad = false;
  bool maximize = false;
  bool decoupled_weight_decay = false;
};

/// Divides the moving average of the gradients by the root of the moving average of their squares.
class WICK_API Adam : public detail::FusedOptimizer {
 public:
  explicit Adam(std::vector<Tensor> parameters, const AdamOptions& options = {});
};

struct AdamWOptions {
  double lr = 1e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  /// Added to the denominator for numerical stability.
  double eps = 1e-8;
  double weight_decay = 1e-2;
  bool amsgrad = false;
  bool maximize = false;
};

/// A variant of Adam with decoupled weight decay, which shrinks the parameters directly and stays
/// out of the moving averages.
class WICK_API AdamW : public detail::FusedOptimizer {
 public:
  explicit AdamW(std::vector<Tensor> parameters, const AdamWOptions& options = {});
};

struct NAdamOptions {
  double lr = 2e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  /// Added to the denominator for numerical stability.
  double eps = 1e-8;
  double weight_decay = 0;
  /// How fast NAdam's momentum rises toward its first beta.
  double momentum_decay = 4e-3;
  bool decoupled_weight_decay = false;
  bool maximize = false;
};

/// A variant of Adam with Nesterov momentum, which increases as training goes on.
class WICK_API NAdam : public detail::FusedOptimizer {
 public:
  explicit NAdam(std::vector<Tensor> parameters, const NAdamOptions& options = {});
};

struct RMSpropOptions {
  double lr = 1e-2;
  /// The decay rate of RMSprop's moving averages.
  double alpha = 0.99;
  /// Added to the denominator for numerical stability.
  double eps = 1e-8;
  double weight_decay = 0;
  /// The momentum factor: the fraction of the previous update that carries into the next.
  double momentum = 0;
  bool centered = false;
  bool maximize = false;
};

/// Divides each gradient by the root of the moving average of its squares.
class WICK_API RMSprop : public detail::FusedOptimizer {
 public:
  explicit RMSprop(std::vector<Tensor> parameters, const RMSpropOptions& options = {});
};

struct AdagradOptions {
  double lr = 1e-2;
  double lr_decay = 0;
  double weight_decay = 0;
  double initial_accumulator_value = 0;
  /// Added to the denominator for numerical stability.
  double eps = 1e-10;
  bool maximize = false;
};

/// Divides each gradient by the root of the sum of all its squares so far.
class WICK_API Adagrad : public detail::FusedOptimizer {
 public:
  explicit Adagrad(std::vector<Tensor> parameters, const AdagradOptions& options = {});
};

/// The options of `clip_grad_norm_`.
struct ClipGradNormOptions {
  /// The order of the norm: any positive number, or infinity.
  double norm_type = 2;
  /// Makes an infinite or NaN norm an error, which leaves the gradients unchanged. The check
  /// synchronises with the device.
  bool error_if_nonfinite = false;
};

/// Scales the gradients down so that their total norm, taken as one vector, is at most `max_norm`.
/// It returns the total norm before clipping.
WICK_API Tensor clip_grad_norm_(const std::vector<Tensor>& parameters, double max_norm,
                                const ClipGradNormOptions& options = {});

/// Clamps each element of the gradients to `[-clip_value, clip_value]`.
WICK_API void clip_grad_value_(const std::vector<Tensor>& parameters, double clip_value);

}  // namespace wick::optim
