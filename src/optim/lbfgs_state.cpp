#include "optim/lbfgs_state.hpp"

#include "ops/op.hpp"
#include "optim/groups.hpp"

namespace wick::optim {
namespace {

std::string option_key(const char* name) { return text("param_groups.0.{}", name); }

/// As in PyTorch, the first parameter holds the state of all.
std::string state_key(const char* name) { return text("state.0.{}", name); }
std::string state_key(const char* list, std::size_t item) {
  return text("state.0.{}.{}", list, item);
}

}  // namespace

LBFGSOptions checked_lbfgs_options(LBFGSOptions options) {
  const auto check_count = [](const char* name, int64_t count) {
    if (count < 1 || count > INT32_MAX)
      fail(ErrorKind::Value, "{} must be from 1 to {}, not {}", name, INT32_MAX, count);
  };
  check_count("max_iter", options.max_iter);
  check_count("history_size", options.history_size);
  options.max_eval =
      options.max_eval.value_or(std::min<int64_t>(options.max_iter * 5 / 4, INT32_MAX));
  check_count("max_eval", *options.max_eval);
  if (std::isnan(options.tolerance_grad) || std::isnan(options.tolerance_change))
    fail(ErrorKind::Value, "tolerance_grad and tolerance_change must not be NaN");
  return options;
}

void write_lbfgs(const LBFGSOptions& options, const detail::LBFGSState& kept, StateDict& state) {
  state.set(option_key("max_iter"), state_number(options.max_iter));
  state.set(option_key("max_eval"), state_number(*options.max_eval));
  state.set(option_key("tolerance_grad"), state_number(options.tolerance_grad));
  state.set(option_key("tolerance_change"), state_number(options.tolerance_change));
  state.set(option_key("history_size"), state_number(options.history_size));
  state.set(option_key("line_search_fn"), state_number(options.line_search_fn != LineSearch::None));
  state.set(state_key("func_evals"), state_number(kept.evaluations));
  state.set(state_key("n_iter"), state_number(kept.iterations));
  if (kept.iterations == 0) return;
  state.set(state_key("d"), alias(kept.direction));
  state.set(state_key("t"), state_number(kept.distance));
  state.set(state_key("prev_flat_grad"), alias(kept.previous_gradient));
  state.set(state_key("prev_loss"), state_number(kept.previous_loss));
  state.set(state_key("H_diag"), state_number(kept.scale));
  for (std::size_t i = 0; i < kept.history.size(); ++i) {
    state.set(state_key("old_dirs", i), alias(kept.history[i].y));
    state.set(state_key("old_stps", i), alias(kept.history[i].s));
    state.set(state_key("ro", i), state_number(kept.history[i].rho));
  }
}

LBFGSOptions read_lbfgs_options(StateReader& reader) {
  const bool searches = reader.flag(option_key("line_search_fn"));
  return checked_lbfgs_options(
      {.max_iter = reader.count(option_key("max_iter")),
       .max_eval = reader.count(option_key("max_eval")),
       .tolerance_grad = reader.number(option_key("tolerance_grad")),
       .tolerance_change = reader.number(option_key("tolerance_change")),
       .history_size = reader.count(option_key("history_size")),
       .line_search_fn = searches ? LineSearch::StrongWolfe : LineSearch::None});
}

detail::LBFGSState read_lbfgs_state(StateReader& reader, int64_t size) {
  const auto flat = [&](const std::string& key) {
    return clone(reader.tensor(key, {size}, DType::Float64));
  };
  detail::LBFGSState given;
  given.evaluations = reader.count(state_key("func_evals"));
  given.iterations = reader.count(state_key("n_iter"));
  if (given.iterations == 0) return given;
  given.direction = flat(state_key("d"));
  given.distance = reader.number(state_key("t"));
  given.previous_gradient = flat(state_key("prev_flat_grad"));
  given.previous_loss = reader.number(state_key("prev_loss"));
  given.scale = reader.number(state_key("H_diag"));
  for (std::size_t i = 0; reader.has(state_key("ro", i)); ++i) {
    detail::LBFGSState::Secant& secant = given.history.emplace_back();
    secant.y = flat(state_key("old_dirs", i));
    secant.s = flat(state_key("old_stps", i));
    secant.rho = reader.number(state_key("ro", i));
  }
  return given;
}

}  // namespace wick::optim
