// Conversion of strided blocks between any dtype and a working type.
#include "cpu/working_type.hpp"

#include <algorithm>

#include "base/visit_dtype.hpp"
#include "cpu/simd/widening.hpp"

namespace wick::cpu {
namespace {

// Files and callers' buffers may hold any byte in a bool, and only 0 and 1 are valid in C++.
template <class Stored>
using InMemory = std::conditional_t<std::same_as<Stored, bool>, std::uint8_t, Stored>;

template <class T, class Stored>
T widen(InMemory<Stored> value) {
  return convert<T>(convert<Stored>(value));
}

/// The vector routines for a block. They are null if its rows are strided or too short to gain.
template <class T, class Stored>
Converter<T> in_vectors(const Block& block) {
  if constexpr (std::same_as<T, float> && sizeof(Stored) < sizeof(float)) {
    static const Converter<float> kVectors = vector_converter(dtype_of<Stored>());
    if (block.column_stride == 1 && block.columns >= 64) return kVectors;
  }
  return {};
}

template <class T, class Stored>
void load(T* __restrict packed, const Block& block) {
  if (const auto quick = in_vectors<T, Stored>(block).load) {
    quick(packed, block);
    return;
  }
  const auto [data, rows, row_stride, columns, stride] = block;
  const auto* from = reinterpret_cast<const InMemory<Stored>*>(data);
  for (int64_t row = 0; row < rows; ++row, from += row_stride, packed += columns) {
    if (stride == 0) {
      std::fill_n(packed, columns, widen<T, Stored>(*from));
    } else if (stride == 1) {
      for (int64_t i = 0; i < columns; ++i) packed[i] = widen<T, Stored>(from[i]);
    } else {
      for (int64_t i = 0; i < columns; ++i) packed[i] = widen<T, Stored>(from[i * stride]);
    }
  }
}

template <class T, class Stored>
void store(const T* __restrict packed, const Block& block) {
  if (const auto quick = in_vectors<T, Stored>(block).store) {
    quick(packed, block);
    return;
  }
  const auto [data, rows, row_stride, columns, stride] = block;
  auto* to = reinterpret_cast<Stored*>(data);
  for (int64_t row = 0; row < rows; ++row, to += row_stride, packed += columns) {
    if (stride == 1) {
      for (int64_t i = 0; i < columns; ++i) to[i] = convert<Stored>(packed[i]);
    } else {
      for (int64_t i = 0; i < columns; ++i) to[i * stride] = convert<Stored>(packed[i]);
    }
  }
}

}  // namespace

template <class T>
Converter<T> converter(DType dtype) {
  return visit_dtype(
      dtype, []<class Stored>(Stored) { return Converter<T>{load<T, Stored>, store<T, Stored>}; });
}

template Converter<int64_t> converter(DType);
template Converter<float> converter(DType);
template Converter<double> converter(DType);
template Converter<Complex> converter(DType);

}  // namespace wick::cpu
