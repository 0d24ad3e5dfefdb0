// Conversion of strided blocks between any dtype and a working type.
#include "cpu/working_type.hpp"

#include <algorithm>

#include "base/visit_dtype.hpp"
#include "cpu/simd/conversions.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {
namespace {

template <class T, class Stored>
T widen(InMemory<Stored> value) {
  return convert<T>(convert<Stored>(value));
}

/// The vector routines for a block. They are null if its rows are strided or too short to gain.
template <class T, class Stored>
Converter<T> in_vectors(const Block& block) {
  static const Converter<T> kVectors = vector_converter<T>(dtype_of<Stored>());
  return block.column_stride == 1 && block.columns >= 16 ? kVectors : Converter<T>{};
}

/// The same elements as one row, if the rows follow each other at the pace of the columns.
Block flattened(const Block& block) {
  if (block.columns == 1) return {block.data, 1, 0, block.rows, block.row_stride};
  if (block.row_stride != block.columns * block.column_stride) return block;
  return {block.data, 1, 0, block.rows * block.columns, block.column_stride};
}

bool is_transposed(const Block& block) { return block.row_stride == 1 && block.column_stride > 1; }

template <class T, class Stored>
void load(T* __restrict packed, const Block& given) {
  // An empty tensor has no element to read, even with a stride of 0.
  if (given.rows == 0 || given.columns == 0) return;
  const Block block = flattened(given);
  if (const auto quick = in_vectors<T, Stored>(block).load) {
    quick(packed, block);
    return;
  }
  const auto [data, rows, row_stride, columns, stride] = block;
  const auto* from = reinterpret_cast<const InMemory<Stored>*>(data);
  if constexpr (std::same_as<T, float> && std::same_as<Stored, float>) {
    if (is_transposed(block))
      return routines<T>().transpose(packed, columns, from, stride, columns, rows);
  }
  for (int64_t row = 0; row < rows; ++row, from += row_stride, packed += columns) {
    if (stride == 0) {
      const T value = widen<T, Stored>(*from);
      if (columns < 16) {
        std::fill_n(packed, columns, value);
      } else {
        target().fill_elements(packed, &value, sizeof(T), columns);
      }
    } else if (stride == 2 && std::same_as<T, Stored>) {
      for (int64_t i = 0; i < columns; ++i) packed[i] = widen<T, Stored>(from[2 * i]);
    } else if (stride == 1) {
      for (int64_t i = 0; i < columns; ++i) packed[i] = widen<T, Stored>(from[i]);
    } else {
      for (int64_t i = 0; i < columns; ++i) packed[i] = widen<T, Stored>(from[i * stride]);
    }
  }
}

template <class T, class Stored>
void store(const T* __restrict packed, const Block& given) {
  const Block block = flattened(given);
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
