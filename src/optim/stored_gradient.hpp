// Changes gradients in place, whether they are dense or row-sparse.
#pragma once

#include "autograd/history.hpp"

namespace wick::optim {

/// Returns the values of a row-sparse gradient, and otherwise the `grad`.
inline Tensor stored_gradient(const Tensor& parameter) {
  const std::optional<autograd::Rows> rows = autograd::gradient_rows(parameter);
  return rows ? rows->values : parameter.grad();
}

/// Call it after writing to what `stored_gradient` returned.
inline void note_changed_gradients(const std::vector<Tensor>& parameters) {
  for (const Tensor& parameter : parameters) {
    if (autograd::Sink* sink = autograd::existing_sink(parameter)) sink->rows_changed();
  }
}

}  // namespace wick::optim
