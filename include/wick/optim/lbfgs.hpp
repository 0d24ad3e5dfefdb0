// L-BFGS. Its `step` takes a closure, which computes the loss and its gradients.
#pragma once

#include <wick/optim/optimizer.hpp>

namespace wick::detail {
struct LBFGSState;
}  // namespace wick::detail

namespace wick::optim {

/// How L-BFGS finds the length of a step: it takes `lr`, or searches from there for one that meets
/// the strong Wolfe conditions.
enum class LineSearch : std::uint8_t { None = 0, StrongWolfe = 1 };

struct LBFGSOptions {
  double lr = 1;
  /// The most iterations in one step.
  std::int64_t max_iter = 20;
  /// A step ends after about this many calls of the closure. The default is `max_iter * 5 / 4`.
  std::optional<std::int64_t> max_eval = {};
  /// A step ends when no element of the gradient is larger than this.
  double tolerance_grad = 1e-7;
  /// A step ends when the loss, or every parameter, changes by less than this.
  double tolerance_change = 1e-9;
  /// How many past iterations estimate the curvature. Each keeps two copies of the parameters.
  std::int64_t history_size = 100;
  /// How the length of each step is found.
  LineSearch line_search_fn = LineSearch::None;
  bool maximize = false;
};

/// A quasi-Newton method with limited memory, for losses that have no noise. Its step takes a
/// closure, and it has only one parameter group. A step that fails changes no parameter.
class WICK_API LBFGS : public Optimizer {
 public:
  explicit LBFGS(std::vector<Tensor> parameters, const LBFGSOptions& options = {});

  [[nodiscard]] StateDict state_dict() const override;
  void load_state_dict(const StateDict& state) override;

 private:
  void update(std::size_t index, const Tensor& parameter, const Tensor& grad,
              const ParamGroupOptions& options) final;
  void update_all(const std::vector<Updates>& groups, const OptionalTensor& skip) final;
  Tensor step_with(const Closure& closure) final;
  void check_new_group(const std::vector<Tensor>& parameters) const final;

  /// The learning rate and `maximize` are read from the parameter group instead.
  LBFGSOptions options_;
  std::shared_ptr<const detail::LBFGSState> state_;
};

}  // namespace wick::optim
