// The working types. Kernels compute only in int64, float32, float64 and complex128, which keeps
// the build quick and the library small. Other dtypes are converted on the way in and out, in
// blocks that stay in L1.
#pragma once

#include <complex>

#include "base/dtypes.hpp"
#include "base/sizes.hpp"

namespace wick::cpu {

using Complex = std::complex<double>;

constexpr DType working_dtype(DType dtype) {
  return is_complex(dtype) ? DType::Complex128 : accumulator_dtype(dtype);
}

/// Calls `body` with a zero of the type that `dtype` is computed in.
template <class Body>
decltype(auto) visit_working_type(DType dtype, const Body& body) {
  switch (working_dtype(dtype)) {
    case DType::Float32: return body(float{});
    case DType::Float64: return body(double{});
    case DType::Int64: return body(int64_t{});
    default: return body(Complex{});
  }
}

// Files and callers' buffers may hold any byte in a bool, and only 0 and 1 are valid in C++.
template <class Stored>
using InMemory = std::conditional_t<std::same_as<Stored, bool>, std::uint8_t, Stored>;

/// A strided matrix in a tensor's memory.
struct Block {
  std::byte* data;
  int64_t rows;
  int64_t row_stride;
  int64_t columns;
  int64_t column_stride;
};

/// Moves blocks of one dtype to and from packed rows of the working type `T`.
template <class T>
struct Converter {
  void (*load)(T* packed, const Block& block);
  void (*store)(const T* packed, const Block& block);
};

template <class T>
Converter<T> converter(DType dtype);

/// Writes `count` packed values to a contiguous run of `dtype`, from its element `first` on.
template <class T>
void store_run(const T* packed, std::byte* data, DType dtype, int64_t first, int64_t count) {
  converter<T>(dtype).store(packed, {data + first * element_size(dtype), 1, 0, count, 1});
}

/// The elements that are converted at a time. They take 4 KB in float32, so the buffers of all of
/// an op's operands fit in L1.
constexpr int64_t kBlockElements = 1024;

/// An uninitialised buffer for one block. An array of complex numbers would be zeroed first.
template <class T>
class BlockBuffer {
 public:
  T* data() { return reinterpret_cast<T*>(bytes_.data()); }

 private:
  alignas(64) std::array<std::byte, kBlockElements * sizeof(T)> bytes_;
};

}  // namespace wick::cpu
