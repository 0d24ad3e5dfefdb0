// L-BFGS: Nocedal's two-loop recursion, on all the parameters as one flat vector of real numbers.
#include <algorithm>
#include <cmath>

#include "ops/op.hpp"
#include "optim/closure.hpp"
#include "optim/groups.hpp"
#include "optim/lbfgs_state.hpp"
#include "optim/line_search.hpp"
#include "optim/masters.hpp"
#include "tensor/capture.hpp"

namespace wick::optim {
namespace {

using detail::LBFGSState;

double dot_product(const Tensor& a, const Tensor& b) { return dot(a, b).item<double>(); }

double largest_magnitude(const Tensor& x) {
  return x.numel() == 0 ? 0 : amax(abs(x)).item<double>();
}

Tensor as_reals(const Tensor& x) { return is_complex(x.dtype()) ? view_as_real(x) : x; }

/// The parameters, or their master weights, as one vector, and the loss as a function of it.
class Objective {
 public:
  Objective(std::vector<Tensor> parameters, std::vector<Tensor> stepped, Closure closure,
            bool maximize)
      : parameters_(std::move(parameters)),
        stepped_(std::move(stepped)),
        closure_(std::move(closure)),
        sign_(maximize ? -1 : 1) {}

  [[nodiscard]] Tensor position() const { return flat(stepped_); }

  /// It cannot be cancelled, because it also restores the parameters after a cancellation.
  void move_to(const Tensor& position) const {
    const Override<const CancelWhen*> whole(thread_state().cancellation, nullptr);
    int64_t start = 0;
    for (std::size_t i = 0; i < stepped_.size(); ++i) {
      const Tensor place = as_reals(stepped_[i]);
      copy_(place, view(narrow(position, 0, start, place.numel()), place.shape()));
      round_into(parameters_[i], stepped_[i]);
      start += place.numel();
    }
  }

  /// Calls the closure at the current position.
  LinePoint evaluate() {
    const Tensor loss = run_closure(closure_);
    if (!loss.defined() || loss.numel() != 1 || is_complex(loss.dtype()))
      fail(ErrorKind::Value, "the closure must return the loss, which is one real number");
    if (evaluations++ == 0) first_loss = loss;
    std::vector<Tensor> grads;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      autograd::check_gradient_is_whole(parameters_[i]);
      const Tensor grad = parameters_[i].grad();
      grads.push_back(grad.defined() ? to(grad, stepped_[i].dtype()) : zeros_like(stepped_[i]));
    }
    return {.loss = sign_ * loss.item<double>(), .gradient = mul_(flat(grads), sign_)};
  }

  int64_t evaluations = 0;
  Tensor first_loss;

 private:
  static Tensor flat(const std::vector<Tensor>& tensors) {
    std::vector<Tensor> parts;
    for (const Tensor& x : tensors) parts.push_back(to(flatten(as_reals(x)), tensors[0].device()));
    return cat(parts);
  }

  std::vector<Tensor> parameters_;
  std::vector<Tensor> stepped_;
  Closure closure_;
  double sign_;
};

/// Gives the state the device and dtype of `like`, in case the parameters have been moved or cast.
void follow(LBFGSState& state, const Tensor& like) {
  if (state.iterations == 0) return;
  const auto move = [&](Tensor& x) { x = to(x, like.device(), like.dtype()); };
  move(state.direction);
  move(state.previous_gradient);
  for (LBFGSState::Secant& secant : state.history) {
    move(secant.y);
    move(secant.s);
  }
}

/// Adds the last iteration to the history, unless the loss did not curve upwards along it.
void remember(LBFGSState& state, const Tensor& gradient, int64_t history_size) {
  const Tensor y = gradient - state.previous_gradient;
  const Tensor s = state.direction * state.distance;
  const double curvature = dot_product(y, s);
  if (!(curvature > 1e-10)) return;
  state.history.push_back({y, s, 1 / curvature});
  while (std::ssize(state.history) > history_size) state.history.pop_front();
  state.scale = curvature / dot_product(y, y);
}

/// Multiplies the negated gradient by the estimate of the inverse Hessian. The dot products stay on
/// the device, so that a GPU is not synchronised for each.
Tensor descent_direction(const LBFGSState& state, const Tensor& gradient) {
  Tensor direction = -gradient;
  std::vector<Tensor> shares(state.history.size());
  for (std::size_t i = shares.size(); i-- > 0;) {
    const auto& [y, s, rho] = state.history[i];
    shares[i] = dot(s, direction) * rho;
    addcmul_(direction, y, shares[i], {.value = -1});
  }
  mul_(direction, state.scale);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const auto& [y, s, rho] = state.history[i];
    addcmul_(direction, s, shares[i] - dot(y, direction) * rho);
  }
  return direction;
}

/// Sets the direction of the next iteration, and the distance to try first.
void aim(LBFGSState& state, const LinePoint& here, const LBFGSOptions& options) {
  const bool is_first = state.iterations++ == 0;
  if (!is_first) remember(state, here.gradient, options.history_size);
  state.direction = descent_direction(state, here.gradient);
  state.previous_gradient = here.gradient;
  state.previous_loss = here.loss;
  // Nothing is known of the curvature at first, so that step is kept short.
  state.distance =
      options.lr * (is_first ? std::min(1.0, 1 / sum(abs(here.gradient)).item<double>()) : 1);
}

void minimise(Objective& objective, Tensor position, LBFGSState& state,
              const LBFGSOptions& options) {
  const auto along = [&](double distance) {
    return add(position, state.direction, {.alpha = distance});
  };
  const auto probe = [&](double distance) {
    objective.move_to(along(distance));
    LinePoint point = objective.evaluate();
    point.distance = distance;
    point.slope = dot_product(point.gradient, state.direction);
    return point;
  };
  const bool searches = options.line_search_fn == LineSearch::StrongWolfe;
  LinePoint here = objective.evaluate();
  for (int64_t iteration = 1; !(largest_magnitude(here.gradient) <= options.tolerance_grad);
       ++iteration) {
    aim(state, here, options);
    here.distance = 0;
    here.slope = dot_product(here.gradient, state.direction);
    if (here.slope > -options.tolerance_change) return;
    const double stride = largest_magnitude(state.direction);
    if (searches) {
      here = strong_wolfe_search(
          probe, here, state.distance,
          {*options.max_eval - objective.evaluations, options.tolerance_change / stride});
      state.distance = here.distance;
    }
    position = along(state.distance);
    objective.move_to(position);
    // The next step starts with an evaluation, so the last iteration needs none.
    if (iteration == options.max_iter) return;
    if (!searches) here = objective.evaluate();
    if (objective.evaluations >= *options.max_eval ||
        stride * state.distance <= options.tolerance_change ||
        std::abs(here.loss - state.previous_loss) < options.tolerance_change) {
      return;
    }
  }
}

[[noreturn]] void fail_without_closure() {
  fail(ErrorKind::Value, "LBFGS needs a closure, which computes the loss and its gradients again");
}

}  // namespace

LBFGS::LBFGS(std::vector<Tensor> parameters, const LBFGSOptions& options)
    : Optimizer(std::move(parameters),
                checked_for("LBFGS", {.lr = options.lr, .maximize = options.maximize})),
      state_(std::make_shared<const LBFGSState>()) {
  const Op op("LBFGS");
  options_ = checked_lbfgs_options(options);
  for (const Tensor& parameter : parameters_) {
    if (!is_inexact(parameter.dtype()))
      fail(ErrorKind::DType, "a parameter must be floating or complex, not {}", parameter.dtype());
  }
}

void LBFGS::check_new_group(const std::vector<Tensor>& /*parameters*/) const {
  fail(ErrorKind::Value, "LBFGS has only one parameter group");
}

void LBFGS::update(std::size_t /*index*/, const Tensor& /*parameter*/, const Tensor& /*grad*/,
                   const ParamGroupOptions& /*options*/) {
  fail_without_closure();
}

void LBFGS::update_all(const std::vector<Updates>& /*groups*/, const OptionalTensor& /*skip*/) {
  fail_without_closure();
}

Tensor LBFGS::step_with(const Closure& closure) {
  const Op op("step");
  refuse_in_capture("a step of LBFGS");
  const Override stepping(is_stepping_, true);
  const NoGrad no_grad;
  LBFGSOptions options = options_;
  options.lr = lr();
  restart_overwritten(parameters_, masters_, std::exchange(masters_are_loaded_, false));
  masters_.resize(parameters_.size());
  std::vector<Tensor> stepped;
  for (const Tensor& parameter : parameters_) {
    check_writable(parameter);
    stepped.push_back(stepped_tensor(parameter, masters_[stepped.size()]));
  }
  Objective objective(parameters_, std::move(stepped), closure,
                      *param_groups()[0].options.maximize);
  const Tensor start = objective.position();
  auto state = std::make_shared<LBFGSState>(*state_);
  follow(*state, start);
  try {
    minimise(objective, start, *state, options);
  } catch (...) {
    objective.move_to(start);
    throw;
  }
  state->evaluations += objective.evaluations;
  state_ = std::move(state);
  return objective.first_loss;
}

StateDict LBFGS::state_dict() const {
  StateDict state = Optimizer::state_dict();
  write_lbfgs(options_, *state_, state);
  return state;
}

void LBFGS::load_state_dict(const StateDict& state) {
  const Op op("load_state_dict");
  check_idle();
  const NoGrad no_grad;
  const Uninterrupted whole;
  StateReader reader(state, "the optimizer");
  std::vector<ParamGroup> groups = read_groups(param_groups(), reader);
  const LBFGSOptions options = read_lbfgs_options(reader);
  int64_t size = 0;
  for (const Tensor& parameter : parameters_) size += as_reals(parameter).numel();
  auto given = std::make_shared<const LBFGSState>(read_lbfgs_state(reader, size));
  LoadedMasters masters(reader, parameters_, masters_);
  reader.finish();

  masters.commit(masters_);
  masters_are_loaded_ = true;
  options_ = options;
  state_ = std::move(given);
  *groups_ = std::move(groups);
}

}  // namespace wick::optim
