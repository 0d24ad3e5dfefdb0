// A module's state, out and in.
#include <wick/nn/module.hpp>

#include <algorithm>
#include <unordered_set>

#include "autograd/history.hpp"
#include "ops/op.hpp"

namespace wick::nn {
namespace {

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t kMostShown = 8;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), kMostShown); ++i)
    list += text(R"({}"{}")", i > 0 ? ", " : "", names[i]);
  return names.size() > kMostShown ? text("{} and {} more", list, names.size() - kMostShown) : list;
}

void check_names(const LoadStateResult& names, const std::string& source) {
  const std::string lacks = text("{} lacks {}", source, listed(names.missing_keys));
  const std::string extra =
      text("the model has no place for {} of {}", listed(names.unexpected_keys), source);
  if (names.unexpected_keys.empty() && names.missing_keys.empty()) return;
  if (names.unexpected_keys.empty()) fail(ErrorKind::Value, "{}", lacks);
  fail(ErrorKind::Value, "{}", names.missing_keys.empty() ? extra : lacks + "; " + extra);
}

void check_match(const std::string& name, const Tensor& own, const StateDict& state, bool assign) {
  const Tensor given = state.at(name);
  if (given.shape() != own.shape()) {
    fail(ErrorKind::Shape, R"("{}" is {} in {} but {} in the model)", name, given.shape(),
         state.source, own.shape());
  }
  const bool loses =
      assign ? own.requires_grad() && !is_inexact(given.dtype())
             : category(given.dtype()) > std::max(category(own.dtype()), Category::Float);
  if (loses)
    fail(ErrorKind::DType, R"("{}" is {} in {} but {} in the model)", name, given.dtype(),
         state.source, own.dtype());
  if (!assign) check_writable(own);
}

}  // namespace

StateDict Module::state_dict() const {
  StateDict state;
  for (const Members::Member& member : tree()) {
    if (member.module == nullptr) state.set(member.name, detach(member.tensor));
  }
  return state;
}

LoadStateResult Module::load_state_dict(const StateDict& state, const LoadStateOptions& options) {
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

  LoadStateResult result;
  std::vector<std::pair<Tensor, Tensor>> changes;
  for (const auto& [name, tensor] : own) {
    // Files often hold a tied weight under only one of its names.
    if (!covered.contains(&impl(tensor))) result.missing_keys.push_back(name);
    if (!state.contains(name)) continue;
    check_match(name, tensor, state, options.assign);
    // A state that is the model's own, in another order, must be read before any of it is written.
    const Tensor given = state.at(name);
    changes.emplace_back(tensor, !options.assign && storages.contains(impl(given).storage.get())
                                     ? clone(given)
                                     : detach(given));
  }
  for (const auto& entry : state) {
    if (!own.contains(entry.first)) result.unexpected_keys.push_back(entry.first);
  }
  if (options.strict) check_names(result, state.source);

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
    if (!state.contains(name) || !is_inexact(own.dtype())) continue;
    check_match(name, own, state, false);
    blended.set(name, add(own * (1 - share), state.at(name).to(own.device()), {.alpha = share}));
  }
  load_state_dict(blended);
}

}  // namespace wick::nn
