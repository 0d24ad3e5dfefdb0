// A module's state, out and in.
#include <wick/nn/module.hpp>

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "autograd/history.hpp"
#include "nn/running.hpp"
#include "ops/op.hpp"
#include "ops/values.hpp"

namespace wick::nn {
namespace {

std::string listed(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += text(R"({}"{}")", list.empty() ? "" : ", ", name);
  return list;
}

/// Gathers all that keeps a state from fitting a model, so that one error tells the whole story.
class Faults {
 public:
  explicit Faults(const StateDict& state) : state_(state) {}

  void check_match(const std::string& name, const Tensor& own, bool assign) {
    const Tensor given = state_.at(name);
    const auto differs = [&](ErrorKind kind, const auto& theirs, const auto& ours) {
      add(kind, text(R"("{}" is {} in {} but {} in the model)", name, theirs, state_.source, ours));
    };
    const bool loses =
        assign ? own.requires_grad() && !is_inexact(given.dtype())
               : category(given.dtype()) > std::max(category(own.dtype()), Category::Float);
    // An int8 weight means nothing without its scales, and a float one has none.
    const bool mixes_quantized = !assign && given.dtype() != own.dtype() &&
                                 (given.dtype() == DType::Int8 || own.dtype() == DType::Int8) &&
                                 (is_inexact(given.dtype()) || is_inexact(own.dtype()));
    if (given.shape() != own.shape()) {
      differs(ErrorKind::Shape, given.shape(), own.shape());
    } else if (loses || mixes_quantized) {
      differs(ErrorKind::DType, given.dtype(), own.dtype());
    } else if (!assign) {
      check_range(name, given, own.dtype());
    }
  }

  void check_names(const LoadStateDictResult& names) {
    if (!names.missing_keys.empty())
      add(ErrorKind::Value, text("{} lacks {}", state_.source, listed(names.missing_keys)));
    if (!names.unexpected_keys.empty()) {
      add(ErrorKind::Value, text("the model has no place for {} of {}",
                                 listed(names.unexpected_keys), state_.source));
    }
  }

  /// The error is of the first fault's kind.
  void report() const {
    if (lines_.empty()) return;
    if (lines_.size() == 1) fail(kind_, "{}", lines_.front());
    std::string message = text("{} does not fit the model:", state_.source);
    for (const std::string& line : lines_) message += "\n  " + line;
    fail(kind_, "{}", message);
  }

 private:
  void check_range(const std::string& name, const Tensor& given, DType dtype) {
    try {
      check_values_fit(given, dtype);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Value) throw;
      add(ErrorKind::Value, text(R"("{}" in {} has a value that does not fit the model's {})", name,
                                 state_.source, dtype));
    }
  }

  void add(ErrorKind kind, std::string line) {
    if (lines_.empty()) kind_ = kind;
    lines_.push_back(std::move(line));
  }

  const StateDict& state_;
  ErrorKind kind_ = ErrorKind::Value;
  std::vector<std::string> lines_;
};

/// A blend stalls once its step is below half of the spacing of the dtype. This keeps what is then
/// left of the way under a sixteenth of the value.
void check_share_counts(const std::string& name, DType dtype, double share) {
  const bool stalls = (dtype == DType::BFloat16 && share < 1.0 / 16) ||
                      (dtype == DType::Float16 && share < 1.0 / 128);
  if (share == 0 || !stalls) return;
  fail(ErrorKind::DType,
       R"("{}" is {}, in which a share of {} would be rounded away: keep this model in float32, )"
       "which can blend in a state of any dtype",
       name, dtype, share);
}

}  // namespace

StateDict Module::state_dict() const {
  StateDict state;
  // Each module comes before its tensors.
  std::deque<Running> reading;
  for (const Members::Member& member : tree()) {
    if (member.module != nullptr) {
      reading.emplace_back(*member.module);
    } else {
      state.set(member.name, detach(member.tensor));
    }
  }
  return state;
}

LoadStateDictResult Module::load_state_dict(const StateDict& state,
                                            const LoadStateDictOptions& options) {
  const Op op("load_state_dict");
  const NoGrad no_grad;
  const Uninterrupted whole;
  StateDict own;
  std::unordered_set<const Storage*> storages;
  std::unordered_set<const TensorImpl*> covered;
  for (const Members::Member& member : tree()) {
    if (member.module != nullptr) continue;
    own.set(member.name, member.tensor);
    storages.insert(impl(member.tensor).storage.get());
    if (state.contains(member.name)) covered.insert(&impl(member.tensor));
  }

  LoadStateDictResult result;
  Faults faults(state);
  for (const auto& [name, tensor] : own) {
    // Files often hold a tied weight under only one of its names.
    if (!covered.contains(&impl(tensor))) result.missing_keys.push_back(name);
    if (state.contains(name)) faults.check_match(name, tensor, options.assign);
  }
  for (const auto& entry : state) {
    if (!own.contains(entry.first)) result.unexpected_keys.push_back(entry.first);
  }
  if (options.strict) faults.check_names(result);
  faults.report();

  std::vector<std::pair<Tensor, Tensor>> changes;
  for (const auto& [name, tensor] : own) {
    if (!state.contains(name)) continue;
    if (!options.assign) check_writable(tensor);
    const Tensor given = state.at(name);
    if (!options.assign && is_same_view(given, tensor)) continue;
    // A state that is the model's own, in another order, must be read before any of it is written.
    changes.emplace_back(tensor, !options.assign && storages.contains(impl(given).storage.get())
                                     ? clone(given)
                                     : detach(given));
  }
  std::optional<Exclusive> exclusive;
  if (options.assign) {
    std::vector<Tensor> replaced;
    for (const auto& change : changes) replaced.push_back(change.first);
    exclusive.emplace(*this, replaced);
  }
  for (const auto& [tensor, values] : changes) {
    if (options.assign) {
      autograd::replace_values(tensor, values, {});
    } else {
      copy_(tensor, values);
    }
  }
  return result;
}

void Module::blend_state_dict(const StateDict& state, double share) {
  const Op op("blend_state_dict");
  if (!(share >= 0 && share <= 1))
    fail(ErrorKind::Value, "the share must be from 0 to 1, not {}", share);
  const NoGrad no_grad;
  StateDict blended = state;
  for (const auto& [name, own] : state_dict()) {
    // What does not fit stays as it is, for the load to report.
    if (!state.contains(name) || !is_inexact(own.dtype()) || state.at(name).shape() != own.shape())
      continue;
    check_share_counts(name, own.dtype(), share);
    // A half float is rounded only once, as it is loaded.
    const Tensor kept = widened(own) * (1 - share);
    blended.set(name, add(kept, state.at(name).to(own.device()), {.alpha = share}));
  }
  load_state_dict(blended);
}

}  // namespace wick::nn
