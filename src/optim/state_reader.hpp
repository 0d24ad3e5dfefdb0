// Helpers with which optimizers and schedulers write numbers to a state dict, and validate one that
// they load.
#pragma once

#include <wick/state_dict.hpp>

#include <set>

#include "base/sizes.hpp"

namespace wick::optim {

/// 0-d and 1-d tensors on the CPU that hold the numbers exactly.
Tensor state_number(const Scalar& number);
Tensor state_numbers(const std::vector<double>& numbers);

/// Reads entries from a state dict. A missing entry, or a wrong shape or kind of dtype, is an
/// error.
class StateReader {
 public:
  /// `owner` names the loading object in errors, as in "the optimizer".
  StateReader(const StateDict& state, const char* owner) : state_(state), owner_(owner) {}

  [[nodiscard]] bool has(const std::string& name) const { return state_.contains(name); }

  /// The entry may have any dtype of the same category as `dtype`.
  Tensor tensor(const std::string& name, const Shape& shape, DType dtype);
  double number(const std::string& name);
  std::vector<double> numbers(const std::string& name, std::size_t count);
  bool flag(const std::string& name);
  int64_t count(const std::string& name);

  /// Throws if the state dict has an entry that was never read.
  void finish() const;

 private:
  const StateDict& state_;
  const char* owner_;
  std::set<std::string> taken_;
};

}  // namespace wick::optim
