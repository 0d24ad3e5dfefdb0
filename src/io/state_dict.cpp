#include <wick/state_dict.hpp>

#include "base/fail.hpp"

namespace wick {

StateDict::StateDict(std::initializer_list<Entry> entries) {
  for (const auto& [name, tensor] : entries) set(name, tensor);
}

void StateDict::set(std::string name, Tensor tensor) {
  if (!tensor.defined()) fail(ErrorKind::Value, R"(StateDict: "{}" is an undefined tensor)", name);
  const auto [place, fresh] = places_.try_emplace(name, entries_.size());
  if (fresh) {
    entries_.emplace_back(std::move(name), std::move(tensor));
  } else {
    entries_[place->second].second = std::move(tensor);
  }
}

bool StateDict::erase(std::string_view name) {
  const auto found = places_.find(name);
  if (found == places_.end()) return false;
  const std::size_t gone = found->second;
  places_.erase(found);
  entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(gone));
  for (auto& entry : places_) entry.second -= entry.second > gone ? 1 : 0;
  return true;
}

Tensor StateDict::at(std::string_view name) const {
  const auto found = places_.find(name);
  if (found == places_.end()) fail(ErrorKind::Index, R"(there is no "{}" in {})", name, source);
  return entries_[found->second].second;
}

}  // namespace wick
