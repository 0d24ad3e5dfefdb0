// Saves, loads and blends a module's state dict.
#include <wick/nn/module.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "autograd/history.hpp"
#include "nn/blending.hpp"
#include "nn/parametrization.hpp"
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

/// Collects every mismatch between a state dict and a model, so that one error reports them all.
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
    if (!names.missing_keys.empty()) {
      add(ErrorKind::Value, text("{} lacks {}", state_.source, listed(names.missing_keys)));
      explain_skipped(names.missing_keys);
    }
    if (!names.unexpected_keys.empty()) {
      add(ErrorKind::Value, text("the model has no place for {} of {}",
                                 listed(names.unexpected_keys), state_.source));
    }
  }

  /// Throws if there was any mismatch. The error has the kind of the first one.
  void report() const {
    if (lines_.empty()) return;
    if (lines_.size() == 1) fail(kind_, "{}", lines_.front());
    std::string message = text("{} does not fit the model:", state_.source);
    for (const std::string& line : lines_) message += "\n  " + line;
    fail(kind_, "{}", message);
  }

 private:
  /// What was passed over has its name in the file, which may have had a prefix or been renamed.
  void explain_skipped(const std::vector<std::string>& missing) {
    std::vector<std::string> others;
    for (const auto& [name, what] : state_.skipped) {
      const auto is_it = [dotted = '.' + name](const std::string& key) {
        return dotted.ends_with('.' + key);
      };
      if (std::ranges::any_of(missing, is_it)) {
        add(ErrorKind::Value, text("{} was passed over: it is {}", quoted_name(name), what));
      } else {
        others.push_back(name);
      }
    }
    if (!others.empty() && others.size() == state_.skipped.size())
      add(ErrorKind::Value, text("loading it passed over {}", quoted_names(others)));
  }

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

}  // namespace

// An average stalls once its update is below half an ulp of the dtype. These limits on `share`
// ensure that it stalls no further from its target than a sixteenth of the value.
void check_share_counts(const std::string& name, DType dtype, double share) {
  const bool stalls = (dtype == DType::BFloat16 && share < 1.0 / 16) ||
                      (dtype == DType::Float16 && share < 1.0 / 128);
  if (share == 0 || !stalls) return;
  fail(ErrorKind::DType,
       R"("{}" is {}, in which a share of {} would be rounded away: keep this model in float32, )"
       "which can blend in a state of any dtype",
       name, dtype, share);
}

StateDict Module::state_dict() const {
  StateDict state;
  // `tree` lists each module before its tensors, so it is marked as running before they are read.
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

namespace {

std::vector<std::string> keys_not_in(const StateDict& own, const StateDict& state) {
  std::vector<std::string> keys;
  for (const auto& entry : state) {
    if (!own.contains(entry.first)) keys.push_back(entry.first);
  }
  return keys;
}

}  // namespace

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

  if (const std::optional<StateDict> renamed = with_new_norm_keys(state, own))
    return load_state_dict(*renamed, options);

  LoadStateDictResult result;
  Faults faults(state);
  for (const auto& [name, tensor] : own) {
    // Files often hold a tied weight under only one of its names.
    if (!covered.contains(&impl(tensor))) result.missing_keys.push_back(name);
    if (state.contains(name)) faults.check_match(name, tensor, options.assign);
  }
  result.unexpected_keys = keys_not_in(own, state);
  if (options.strict) faults.check_names(result);
  faults.report();

  std::vector<std::pair<Tensor, Tensor>> changes;
  for (const auto& [name, tensor] : own) {
    if (!state.contains(name)) continue;
    if (!options.assign) check_writable(tensor);
    const Tensor given = state.at(name);
    if (!options.assign && is_same_view(given, tensor)) continue;
    // A source that aliases the model's own storage is cloned, or an earlier copy could overwrite
    // it.
    changes.emplace_back(tensor, !options.assign && storages.contains(impl(given).storage.get())
                                     ? clone(given)
                                     : detach(given));
  }
  if (!options.assign) {
    for (const auto& [tensor, values] : changes) copy_(tensor, values);
    return result;
  }
  std::vector<Tensor> replaced;
  for (const auto& change : changes) replaced.push_back(change.first);
  const Exclusive exclusive(*this, replaced);
  for (const auto& [tensor, values] : changes) autograd::replace_values(tensor, values, {});
  return result;
}

void Module::blend_state_dict(const StateDict& state, double share) {
  const Op op("blend_state_dict");
  if (!(share >= 0 && share <= 1))
    fail(ErrorKind::Value, "the share must be from 0 to 1, not {}", share);
  const NoGrad no_grad;
  StateDict blended = state;
  for (const auto& [name, own] : state_dict()) {
    // A mismatched entry is left unchanged, so that `load_state_dict` reports it.
    if (!state.contains(name) || !is_inexact(own.dtype()) || state.at(name).shape() != own.shape())
      continue;
    check_share_counts(name, own.dtype(), share);
    // Blending in float32 means that a half-precision value is rounded only once, when it is
    // loaded.
    const Tensor kept = widened(own) * (1 - share);
    blended.set(name, add(kept, state.at(name).to(own.device()), {.alpha = share}));
  }
  load_state_dict(blended);
}

}  // namespace wick::nn
