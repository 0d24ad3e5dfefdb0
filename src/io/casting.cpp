#include <wick/io.hpp>

#include "base/fail.hpp"
#include "ops/values.hpp"

namespace wick {

void cast_floats(StateDict& tensors, DType dtype) {
  if (!is_floating_point(dtype))
    fail(ErrorKind::DType, "cast_floats: the dtype must be floating-point, not {}", dtype);
  for (const auto& [name, x] : tensors) {
    if (!is_floating_point(x.dtype())) continue;
    try {
      check_values_fit(x, dtype);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Value) throw;
      fail(ErrorKind::Value,
           R"("{}" in {} has values too large for {}, which would become infinite: choose a )"
           "dtype with a wider range",
           name, tensors.source, dtype);
    }
    tensors.set(name, x.to(dtype));
  }
}

}  // namespace wick
