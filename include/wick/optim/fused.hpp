// Fused optimizers. Each step is one kernel, which a GPU graph can capture.
#pragma once

#include <wick/optim/optimizer.hpp>

namespace wick::detail {

struct FusedState;
struct UpdateRule;

/// The base of the optimizers whose step is a fused kernel and whose state stays on the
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
  [[nodiscard]] bool takes_rows(const Tensor& parameter,
                                const optim::ParamGroupOptions& options) const final;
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

}  // namespace wick::optim
