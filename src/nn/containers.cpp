#include <wick/nn/containers.hpp>

#include "base/fail.hpp"

namespace wick::detail {

bool Entries::contains(std::string_view key) const { return places_.contains(key); }

std::vector<std::string> Entries::keys() const {
  std::vector<std::string> keys;
  for (const Entry& entry : entries_) keys.push_back(entry.key);
  return keys;
}

void Entries::members(nn::Members& member) {
  for (Entry& entry : entries_) {
    if (entry.module) {
      member(entry.key, entry.module);
    } else {
      member(entry.key, entry.parameter);
    }
  }
}

void Entries::put(std::string key, std::shared_ptr<nn::Module> module) {
  if (!module) fail(ErrorKind::Value, R"(the module for "{}" is null)", key);
  put({std::move(key), std::move(module), {}});
}

void Entries::put(std::string key, const Tensor& parameter) {
  if (!parameter.is_leaf())
    fail(ErrorKind::Autograd, R"(the parameter "{}" must be a leaf: detach it first)", key);
  put({std::move(key), nullptr, parameter.requires_grad_()});
}

void Entries::put(Entry entry) {
  if (entry.key.empty() || entry.key.find('.') != std::string::npos) {
    fail(ErrorKind::Value, R"(the key "{}" is empty or has a dot)", entry.key);
  }
  if (const auto found = places_.find(entry.key); found != places_.end()) {
    entries_[found->second] = std::move(entry);
    return;
  }
  entries_.push_back(std::move(entry));
  try {
    places_.emplace(entries_.back().key, entries_.size() - 1);
  } catch (...) {
    entries_.pop_back();
    throw;
  }
}

const Entries::Entry& Entries::entry(std::int64_t position) const {
  const std::int64_t count = std::ssize(entries_);
  if (position < -count || position >= count)
    fail(ErrorKind::Index, "there is no entry {} among {}", position, count);
  return entries_[position < 0 ? position + count : position];
}

const Entries::Entry& Entries::entry(std::string_view key) const {
  const auto found = places_.find(key);
  if (found == places_.end()) fail(ErrorKind::Value, R"(there is no entry "{}")", key);
  return entries_[found->second];
}

}  // namespace wick::detail

namespace wick::nn {

ParameterList::ParameterList(std::initializer_list<Tensor> parameters) {
  for (const Tensor& parameter : parameters) push_back(parameter);
}

ParameterDict::ParameterDict(std::initializer_list<StateDict::Entry> parameters) {
  for (const auto& [key, parameter] : parameters) set(key, parameter);
}

}  // namespace wick::nn
