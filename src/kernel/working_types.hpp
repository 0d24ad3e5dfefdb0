// Dispatch on dtype. Each function calls `body` with a zero of the type that `dtype` is computed
// in.
#pragma once

#include <wick/dtype.hpp>

#include <cstdint>

namespace wick::kernel {

template <class Body>
void visit_float(DType dtype, const Body& body) {
  dtype == DType::Float64 ? body(double{}) : body(float{});
}

template <class Body>
void visit_real(DType dtype, const Body& body) {
  is_floating_point(dtype) ? visit_float(dtype, body) : body(std::int64_t{});
}

}  // namespace wick::kernel
