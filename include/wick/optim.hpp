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

/// The options of one parameter group. A group takes those of its own optimizer only, and those
/// that it leaves out are the constructor's.
struct ParamGroupOptions {
  std::optional<double> lr = {};
  /// The share of the last update that is carried into the next.
  std::optional<double> momentum = {};
  std::optional<double> dampening = {};
  std::optional<std::array<double, 2>> betas = {};
  /// The decay rate of RMSprop's moving averages.
  std::optional<double> alpha = {};
  std::optional<double> lr_decay = {};
  /// Added to the denominator, to keep it from zero.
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
  /// The rate that schedules start from. The group's first schedule sets it.
  std::optional<double> initial_lr = {};
};

/// Updates parameters from their gradients. Its state follows a parameter that is cast or moved.
/// For a half-float parameter it updates a float32 master weight, and rounds that into the
/// parameter.
class WICK_API Optimizer {
 public:
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  virtual ~Optimizer() = default;

  /// Updates each parameter that has a gradient. Cancellation never stops it half way. After a
  /// backward that has failed it is an error, and nothing moves.
  void step();
  /// Drops the gradients, or fills them with zeros.
  void zero_grad(bool set_to_none = true);

  /// Adds parameters with options of their own. Those left out are the constructor's.
  void add_param_group(std::vector<Tensor> parameters, const ParamGroupOptions& options = {});
  /// The constructor's parameters are the first group.
  [[nodiscard]] const std::vector<ParamGroup>& param_groups() const;
  /// Those of all groups, in order.
  [[nodiscard]] const std::vector<Tensor>& parameters() const { return parameters_; }

  [[nodiscard]] double lr(std::size_t group = 0) const;
  /// With no group, these two change them all.
  void set_lr(double lr, std::optional<std::size_t> group = {});
  /// Sets the momentum, or Adam's first beta. If there is neither, it is an error.
  void set_momentum(double momentum, std::optional<std::size_t> group = {});

  /// The groups' options, as "param_groups.0.lr", and the parameters' buffers, as "state.0.exp_avg"
  /// and "state.0.master". The buffers are shared, not copied.
  [[nodiscard]] virtual StateDict state_dict() const;
  /// Takes the options too. If the state does not fit, nothing changes.
  virtual void load_state_dict(const StateDict& state);

 protected:
  /// The parameters must be leaves, and each may come only once. `defaults` has the options that
  /// this kind of optimizer takes, of which `lr` must be one.
  Optimizer(std::vector<Tensor> parameters, const ParamGroupOptions& defaults);
  Optimizer(Optimizer&&) noexcept = default;
  Optimizer& operator=(Optimizer&&) noexcept = default;

  /// Changes `parameter`, which is number `index` of `parameters()` or its master weight, in place.
  /// Recording is off. Both tensors are dense, and have the same strides and dtype.
  virtual void update(std::size_t index, const Tensor& parameter, const Tensor& grad,
                      const ParamGroupOptions& options) = 0;

 private:
  friend class GradScaler;
  friend class detail::FusedOptimizer;
  friend struct detail::OptimizerAccess;

  struct Update {
    std::size_t index;
    Tensor parameter;
    /// Beside a master weight it is still a half float, so that only one is wide at a time.
    Tensor grad;
  };
  using Updates = std::vector<Update>;

  /// In both, nothing changes if the bool `skip` is set. The second takes a list for each group.
  void step_unless(const OptionalTensor& skip);
  virtual void update_all(const std::vector<Updates>& groups, const OptionalTensor& skip);

  ParamGroupOptions defaults_;
  std::vector<Tensor> parameters_;
  std::unordered_set<const detail::TensorImpl*> known_;
  /// By the parameter's number. Only a half float that has stepped has one.
  std::vector<Tensor> masters_;
  /// From a load until the next step.
  bool masters_are_loaded_ = false;
  /// Shared with schedules, and with the graphs that have captured a step.
  std::shared_ptr<std::vector<ParamGroup>> groups_ = std::make_shared<std::vector<ParamGroup>>();
};

}  // namespace wick::optim

namespace wick::detail {

/// What Wick's own optimizers share: a step is one kernel, with its state on the device.
class WICK_API FusedOptimizer : public optim::Optimizer {
 public:
  [[nodiscard]] StateDict state_dict() const override;
  void load_state_dict(const StateDict& state) override;

 protected:
  /// The rule must outlive it.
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
  /// The share of the last update that is carried into the next.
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
  /// Added to the denominator, to keep it from zero.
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
  /// Added to the denominator, to keep it from zero.
  double eps = 1e-8;
  double weight_decay = 1e-2;
  bool amsgrad = false;
  bool maximize = false;
};

/// Adam with decoupled weight decay, which shrinks the parameters and stays out of the moving
/// averages.
class WICK_API AdamW : public detail::FusedOptimizer {
 public:
  explicit AdamW(std::vector<Tensor> parameters, const AdamWOptions& options = {});
};

struct NAdamOptions {
  double lr = 2e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  /// Added to the denominator, to keep it from zero.
  double eps = 1e-8;
  double weight_decay = 0;
  /// How fast NAdam's momentum rises toward its first beta.
  double momentum_decay = 4e-3;
  bool decoupled_weight_decay = false;
  bool maximize = false;
};

/// Adam with Nesterov's momentum, which rises with the steps.
class WICK_API NAdam : public detail::FusedOptimizer {
 public:
  explicit NAdam(std::vector<Tensor> parameters, const NAdamOptions& options = {});
};

struct RMSpropOptions {
  double lr = 1e-2;
  /// The decay rate of RMSprop's moving averages.
  double alpha = 0.99;
  /// Added to the denominator, to keep it from zero.
  double eps = 1e-8;
  double weight_decay = 0;
  /// The share of the last update that is carried into the next.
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
  /// Added to the denominator, to keep it from zero.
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
  /// Makes a norm that is infinite or NaN an error, and then changes nothing. It waits for the
  /// device.
  bool error_if_nonfinite = false;
};

/// Scales the gradients down until their norm, taken as one vector, is at most `max_norm`. It
/// returns the norm that they had.
WICK_API Tensor clip_grad_norm_(const std::vector<Tensor>& parameters, double max_norm,
                                const ClipGradNormOptions& options = {});

/// Clamps each element of the gradients to `[-clip_value, clip_value]`.
WICK_API void clip_grad_value_(const std::vector<Tensor>& parameters, double clip_value);

}  // namespace wick::optim
