#include "models/hub/casting.hpp"

#include <wick/ops/comparison.hpp>
#include <wick/ops/reduction.hpp>

#include "base/fail.hpp"

namespace wick::models {
namespace {

bool has_overflowed(const Tensor& before, const Tensor& after) {
  if (before.dtype() == after.dtype() || element_size(after.dtype()) > element_size(before.dtype()))
    return false;
  const Tensor infinite = isinf(after);
  return any(infinite).item<bool>() && any(logical_and(infinite, isfinite(before))).item<bool>();
}

}  // namespace

void cast_floats(StateDict& state, DType dtype) {
  for (const auto& [name, tensor] : state) {
    if (!is_floating_point(tensor.dtype())) continue;
    const Tensor cast = tensor.to(dtype);
    if (has_overflowed(tensor, cast)) {
      fail(ErrorKind::Value,
           R"("{}" in {} has values too large for {}, which would become infinite: choose a )"
           "dtype with a wider range",
           name, state.source, dtype);
    }
    state.set(name, cast);
  }
}

}  // namespace wick::models
