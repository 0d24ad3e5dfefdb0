// How optimizers and schedules put numbers into a state, and check a state that they are given.
#pragma once

#include <wick/state_dict.hpp>

#include <set>

#include "base/sizes.hpp"

namespace wick::optim {

/// 0-d and 1-d tensors on the CPU that hold the numbers exactly.
Tensor state_number(const Scalar& number);
Tensor state_numbers(const std::vector<double>& numbers);

/// Takes entries out of a state. A missing one, or one of another shape or kind, is an error.
class StateReader {
 public:
  /// `owner` is what errors call the reader: "the optimizer".
  StateReader(const StateDict& state, const char* owner) : state_(state), owner_(owner) {}

  [[nodiscard]] bool has(const std::string& name) const { return state_.contains(name); }

  /// The entry may have any dtype of the same category as `dtype`.
  Tensor tensor(const std::string& name, const Shape& shape, DType dtype);
  double number(const std::string& name);
  std::vector<double> numbers(const std::string& name, std::size_t count);
  bool flag(const std::string& name);
  int64_t count(const std::string& name);

  /// Throws if an entry has not been taken.
  void finish() const;

 private:
  const StateDict& state_;
  const char* owner_;
  std::set<std::string> taken_;
};

}  // namespace wick::optim
