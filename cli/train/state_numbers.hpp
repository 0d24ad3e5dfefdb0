// Stores the program's own counters in a checkpoint, as 0-d tensors, and reads them back.
#pragma once

#include <wick/ops/creation.hpp>
#include <wick/state_dict.hpp>

#include <cstdint>
#include <string_view>

#include "format.hpp"

namespace wick::cli {

/// An int64 or float64 tensor on the CPU, which holds the number exactly.
inline Tensor state_number(const Scalar& number) {
  return full({}, number, {number.dtype(), Device::cpu()});
}

inline double read_number(const StateDict& state, std::string_view name) {
  return state.at(name).item<double>();
}

inline std::int64_t read_count(const StateDict& state, std::string_view name) {
  const auto count = state.at(name).item<std::int64_t>();
  // The upper bound leaves room to go on counting without overflow.
  if (count < 0 || count > INT64_MAX / 2)
    fail(ErrorKind::Value, R"("{}" is {} in {}, which is no count)", name, count, state.source);
  return count;
}

}  // namespace wick::cli
