// The vector part of the GEMM epilogue: scale, bias, residual and ReLU, in one pass over a block.

#if defined(WICK_CPU_SIMD_EPILOGUE_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_EPILOGUE_INL_HPP
#undef WICK_CPU_SIMD_EPILOGUE_INL_HPP
#else
#define WICK_CPU_SIMD_EPILOGUE_INL_HPP
#endif

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class T>
void epilogue(T* c, int64_t stride, int64_t rows, int64_t columns, const EpilogueArgs<T>& given) {
  const EpilogueArgs<T> args = given;
  for (int64_t at = 0; at < rows * stride; at += stride) {
    for_each_vector<T>(columns, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
      Vec<T> y = access.load(c + at + i);
      if (args.scale != nullptr) {
        const Vec<T> bias = args.bias != nullptr ? access.load(args.bias + i) : zero<T>();
        y = hn::MulAdd(y, access.load(args.scale + i), bias);
      }
      if (args.residual != nullptr) y = hn::Add(y, access.load(args.residual + at + i));
      access.store(c + at + i, args.relu ? relu(y) : y);
    });
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
