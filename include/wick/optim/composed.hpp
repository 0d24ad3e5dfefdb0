// Composed optimizers. Their steps are written in ops, and a GPU graph cannot capture them.
#pragma once

#include <wick/optim/optimizer.hpp>

namespace wick::detail {

struct ComposedRule;

/// The base of the optimizers whose step is written in ops. It keeps each parameter's buffers and
/// step count.
class WICK_API ComposedOptimizer : public optim::Optimizer {
 public:
  [[nodiscard]] StateDict state_dict() const override;
  void load_state_dict(const StateDict& state) override;

 protected:
  ComposedOptimizer(ComposedRule rule, std::vector<Tensor> parameters,
                    const optim::ParamGroupOptions& defaults);

 private:
  struct State {
    std::int64_t steps = 0;
    /// It is empty until the parameter's first step.
    std::vector<Tensor> buffers = {};
  };

  void update(std::size_t index, const Tensor& parameter, const Tensor& grad,
              const optim::ParamGroupOptions& options) final;
  void update_all(const std::vector<Updates>& groups, const OptionalTensor& skip) final;
  [[nodiscard]] bool takes_rows(const Tensor& parameter,
                                const optim::ParamGroupOptions& options) const final;
  void check_new_group(const std::vector<Tensor>& parameters) const final;
  void prepare(const Update& update);
  void update_rows(const Update& update, const optim::ParamGroupOptions& options);

  std::shared_ptr<const ComposedRule> rule_;
  std::vector<State> states_;
};

}  // namespace wick::detail

namespace wick::optim {

struct RAdamOptions {
  double lr = 1e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  /// Added to the denominator for numerical stability.
  double eps = 1e-8;
  double weight_decay = 0;
  bool decoupled_weight_decay = false;
  bool maximize = false;
};

/// A variant of Adam that rectifies the variance of its early steps, and so needs no warm-up.
class WICK_API RAdam : public detail::ComposedOptimizer {
 public:
  explicit RAdam(std::vector<Tensor> parameters, const RAdamOptions& options = {});
};

struct AdamaxOptions {
  double lr = 2e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  /// Added to the denominator for numerical stability.
  double eps = 1e-8;
  double weight_decay = 0;
  bool maximize = false;
};

/// A variant of Adam that divides by a decaying maximum of the gradients' magnitudes.
class WICK_API Adamax : public detail::ComposedOptimizer {
 public:
  explicit Adamax(std::vector<Tensor> parameters, const AdamaxOptions& options = {});
};

struct AdadeltaOptions {
  double lr = 1;
  double rho = 0.9;
  /// Added to the denominator for numerical stability.
  double eps = 1e-6;
  double weight_decay = 0;
  bool maximize = false;
};

/// Scales each gradient by the root mean square of recent updates, over that of recent gradients.
class WICK_API Adadelta : public detail::ComposedOptimizer {
 public:
  explicit Adadelta(std::vector<Tensor> parameters, const AdadeltaOptions& options = {});
};

struct AdafactorOptions {
  double lr = 1e-2;
  double beta2_decay = -0.8;
  std::optional<double> eps1 = {};
  double eps2 = 1e-3;
  /// Adafactor scales an update down if its root mean square is above this.
  double d = 1;
  double weight_decay = 0;
  bool maximize = false;
};

/// Keeps the mean squares of a matrix's gradient only by row and by column, which saves memory, and
/// takes steps in proportion to the size of the parameter.
class WICK_API Adafactor : public detail::ComposedOptimizer {
 public:
  explicit Adafactor(std::vector<Tensor> parameters, const AdafactorOptions& options = {});
};

struct MuonOptions {
  double lr = 1e-3;
  double weight_decay = 0.1;
  /// The momentum factor: the fraction of the previous update that carries into the next.
  double momentum = 0.95;
  bool nesterov = true;
  std::array<double, 3> ns_coefficients = {3.4445, -4.775, 2.0315};
  /// The smallest norm that Muon divides the momentum by.
  double eps = 1e-7;
  std::int64_t ns_steps = 5;
  AdjustLR adjust_lr_fn = AdjustLR::Original;
};

/// Orthogonalises each matrix's momentum by Newton-Schulz iterations in bfloat16. It takes only 2-d
/// parameters, so give the others to a second optimizer.
class WICK_API Muon : public detail::ComposedOptimizer {
 public:
  explicit Muon(std::vector<Tensor> parameters, const MuonOptions& options = {});
};

struct SparseAdamOptions {
  double lr = 1e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  /// Added to the denominator for numerical stability.
  double eps = 1e-8;
  bool maximize = false;
};

/// A variant of Adam for embeddings with the option `sparse`. Only the rows that were looked up
/// move, and only their moving averages change.
class WICK_API SparseAdam : public detail::ComposedOptimizer {
 public:
  explicit SparseAdam(std::vector<Tensor> parameters, const SparseAdamOptions& options = {});
};

}  // namespace wick::optim
