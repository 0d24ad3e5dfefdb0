// SIMD conversions between the working types and the other dtypes. Those of half floats are written
// in Highway, and the compiler vectorises the rest.
#include "cpu/simd/conversions.hpp"

#include "base/convert.hpp"
#include "cpu/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/conversions.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/widening-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class T, class Stored>
static void load_rows(T* __restrict packed, const Block& block) {
  const int64_t columns = block.columns;
  const auto* from = reinterpret_cast<const InMemory<Stored>*>(block.data);
  for (int64_t row = 0; row < block.rows; ++row, from += block.row_stride, packed += columns) {
    for (int64_t i = 0; i < columns; ++i) packed[i] = convert<T>(convert<Stored>(from[i]));
  }
}

template <class T, class Stored>
static void store_rows(const T* __restrict packed, const Block& block) {
  const int64_t columns = block.columns;
  auto* to = reinterpret_cast<InMemory<Stored>*>(block.data);
  for (int64_t row = 0; row < block.rows; ++row, to += block.row_stride, packed += columns) {
    for (int64_t i = 0; i < columns; ++i) to[i] = convert<Stored>(packed[i]);
  }
}

template <class Narrow>
static void widen(float* packed, const Block& block) {
  constexpr int64_t kLine = 64 / sizeof(Narrow);
  // Prefetching this many bytes ahead brings the next block into L2 while the caller multiplies
  // this one.
  constexpr int64_t kAhead = 8192;
  const int64_t columns = block.columns;
  const auto* from = reinterpret_cast<const Narrow*>(block.data);
  for (int64_t row = 0; row < block.rows; ++row, from += block.row_stride, packed += columns) {
    int64_t i = 0;
    for (; i + kLine <= columns; i += kLine) {
      prefetch(from + i, kAhead);
#pragma GCC unroll 8
      for (int64_t j = 0; j < kLine; j += kLanes<float>)
        Whole().store(packed + i + j, load_wide(from + i + j));
    }
    for (; i < columns; ++i) packed[i] = from[i];
  }
}

template <class Half>
static void round_to(const float* packed, const Block& block) {
  const int64_t columns = block.columns;
  auto* to = reinterpret_cast<Half*>(block.data);
  for (int64_t row = 0; row < block.rows; ++row, to += block.row_stride, packed += columns) {
    int64_t i = 0;
    for (; i + kLanes<float> <= columns; i += kLanes<float>)
      store_rounded(to + i, Whole().load(packed + i));
    for (; i < columns; ++i) to[i] = Half(packed[i]);
  }
}

/// The conversions of the first of `Stored` that has this dtype.
template <class T, class Stored, class... Others>
static Converter<T> plain_converter(DType dtype) {
  if (dtype == dtype_of<Stored>()) return {load_rows<T, Stored>, store_rows<T, Stored>};
  if constexpr (sizeof...(Others) > 0) return plain_converter<T, Others...>(dtype);
  return {};
}

template <class T>
static Converter<T> converter_of([[maybe_unused]] DType dtype) {
  if constexpr (!WICK_HAS_VECTORS) {
    return {};
  } else if constexpr (std::same_as<T, float>) {
    if (dtype == DType::Int8) return {widen<std::int8_t>, nullptr};
    if (dtype == DType::BFloat16) return {widen<BFloat16>, round_to<BFloat16>};
    if (dtype == DType::Float16) return {widen<Float16>, round_to<Float16>};
    return plain_converter<T, float, double, bool, std::uint8_t>(dtype);
  } else if constexpr (std::same_as<T, double>) {
    return plain_converter<T, double, float, bool>(dtype);
  } else if constexpr (std::same_as<T, int64_t>) {
    return plain_converter<T, int64_t, std::int32_t, bool, std::uint8_t>(dtype);
  } else {
    return plain_converter<T, std::complex<float>>(dtype);
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace wick::cpu {

template <class T>
Converter<T> vector_converter(DType dtype) {
  return WICK_FOR_TARGET(converter_of<T>)(dtype);
}

template Converter<int64_t> vector_converter(DType);
template Converter<float> vector_converter(DType);
template Converter<double> vector_converter(DType);
template Converter<Complex> vector_converter(DType);

}  // namespace wick::cpu

#endif
