// The elementwise formulas for vectors of float32 and float64. They are the definitions of
// kernel/formulas/, compiled with `Lanes` in the place of a number.
#include "kernel/formulas.hpp"
#include <wick/half.hpp>

#include "cpu/formula_routines.hpp"
#include "cpu/simd/dispatch.hpp"
#include "kernel/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/formulas.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

#if WICK_HAS_VECTORS

#include "cpu/simd/binary_functions-inl.hpp"
#include "cpu/simd/special_functions-inl.hpp"
#include "cpu/simd/trigonometry-inl.hpp"
#include "cpu/simd/widening-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {
namespace formulas {

using kernel::kGeluCubic, kernel::kGeluScale, kernel::kLeastBernoulliVariance, kernel::kNormalPeak;
using kernel::kInverseSqrt2, kernel::kSeluAlpha, kernel::kSeluScale;
namespace fits = kernel::fits;
namespace special = kernel::special;

template <class T>
concept Float = std::same_as<T, Lanes<float>> || std::same_as<T, Lanes<double>>;
template <class T>
concept Real = Float<T>;
template <class T>
concept Inexact = Float<T>;
template <class T>
concept Number = Float<T>;
template <class T>
concept Integer = kernel::formulas::Integer<T>;
template <class T>
concept Complex = kernel::formulas::Complex<T>;

#include "kernel/formulas/all-inl.hpp"

/// These take so few instructions that the loop's own would show, so theirs is unrolled.
template <class F>
constexpr bool kIsCheap =
    kernel::kIsOneOf<F, Neg, Abs, Sign, Square, Add, AddScaled, Sub, Mul, Maximum, Minimum, Clamp,
                     Relu, ReluGrad, LeakyRelu, NanToZero, NanToNum, SquaredError, AbsoluteError>;

}  // namespace formulas

/// Runs a routine on the elements from `first` on, which are fewer than a vector. They go through a
/// padded copy, so that each formula is compiled only once.
template <class T>
HWY_NOINLINE void map_tail(MapRoutine routine, T* y, std::span<const void* const> x, int64_t first,
                           int64_t count) {
  const Part part{count - first};
  std::array<std::array<T, kLanes<T>>, kernel::kMaxFormulaInputs> padded;
  std::array<const void*, kernel::kMaxFormulaInputs> inputs{};
  for (std::size_t i = 0; i < x.size(); ++i) {
    const T* from = static_cast<const T*>(x[i]) + first;
    Whole().store(padded[i].data(), part.pad(part.load(from), splat(*from)));
    inputs[i] = padded[i].data();
  }
  routine(padded[0].data(), inputs.data(), kLanes<T>, Residence::Cache);
  part.store(y + first, Whole().load(padded[0].data()));
}

template <class Formula, class T, std::size_t... Input>
void map_run(void* results, const void* const* inputs, int64_t count, Residence residence) {
  T* y = static_cast<T*>(results);
  const std::array x{static_cast<const T*>(inputs[Input])...};
  int64_t i = 0;
  const auto take_whole = [&](auto vectors) WICK_INLINE_LAMBDA {
    constexpr int64_t kStep = vectors() * kLanes<T>;
    for (; i + kStep <= count; i += kStep) {
      if (HWY_UNLIKELY(residence == Residence::Memory)) {
        WICK_UNROLLED
        for (int64_t line = 0; line < kStep; line += 64 / sizeof(T)) {
          (prefetch(x[Input] + i + line, kPrefetchDistance), ...);
          prefetch(y + i + line, kPrefetchDistance);
        }
      }
      WICK_UNROLLED
      for (int64_t offset = 0; offset < kStep; offset += kLanes<T>) {
        const int64_t at = i + offset;
        Whole().store(y + at, Formula::apply(Lanes<T>(Whole().load(x[Input] + at))...).v);
      }
    }
  };
  if constexpr (formulas::kIsCheap<Formula>) take_whole(std::integral_constant<int, 4>());
  take_whole(std::integral_constant<int, 1>());
  if (i < count) map_tail<T>(map_run<Formula, T, Input...>, y, {inputs, x.size()}, i, count);
}

template <class Formula, class T, std::size_t... Input>
constexpr MapRoutine vector_routine(std::index_sequence<Input...> /*inputs*/) {
  // Float64 has no wider type for its power to go through, so that is left to libm.
  constexpr bool kLacksVectors = std::same_as<Formula, formulas::Pow> && std::same_as<T, double>;
  if constexpr (!kLacksVectors && requires(const Lanes<T>* x) { Formula::apply(x[Input]...); }) {
    return map_run<Formula, T, Input...>;
  } else {
    return nullptr;
  }
}

template <class T>
static const MapRoutines* vector_routines() {
#define WICK_ROUTINE(name, inputs) \
  vector_routine<formulas::name, T>(std::make_index_sequence<inputs>()),
  static constexpr MapRoutines kRoutines{WICK_FORMULAS(WICK_ROUTINE)};
#undef WICK_ROUTINE
  return &kRoutines;
}

/// Converts half floats in registers. It is for formulas that round once, so that the scalar form
/// gives the last few elements the same bits.
template <class Formula, class ScalarFormula, class Half, std::size_t... Input>
void half_run(void* results, const void* const* inputs, int64_t count, Residence /*residence*/) {
  auto* y = static_cast<Half*>(results);
  const std::array x{static_cast<const Half*>(inputs[Input])...};
  int64_t i = 0;
  for (; i + kLanes<float> <= count; i += kLanes<float>)
    store_rounded(y + i, Formula::apply(Lanes<float>(load_wide(x[Input] + i))...).v);
  for (; i < count; ++i) y[i] = Half(ScalarFormula::apply(static_cast<float>(x[Input][i])...));
}

/// A formula that changes only sign bits, as negation does, on elements that are one `Word` each.
template <class Word, Word Kept, Word Flipped>
void sign_run(void* results, const void* const* inputs, int64_t count, Residence /*residence*/) {
  auto* y = static_cast<Word*>(results);
  const auto* x = static_cast<const Word*>(inputs[0]);
  int64_t i = 0;
  for (; i + kLanes<Word> <= count; i += kLanes<Word>)
    Whole().store(y + i, hn::Xor(hn::And(Whole().load(x + i), splat(Kept)), splat(Flipped)));
  for (; i < count; ++i) y[i] = (x[i] & Kept) ^ Flipped;
}

#define WICK_ENTRY(name) routines.by_formula[static_cast<std::size_t>(kernel::Formula::name)]

static DirectRoutines routines_for_complex64() {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  DirectRoutines routines{DType::Complex64, DType::Complex64};
  WICK_ENTRY(Neg) = sign_run<std::uint64_t, kAll, 0x8000'0000'8000'0000>;
  WICK_ENTRY(Conj) = sign_run<std::uint64_t, kAll, 0x8000'0000'0000'0000>;
  return routines;
}

template <class Half>
static DirectRoutines routines_for_half() {
  DirectRoutines routines{dtype_of<Half>(), dtype_of<Half>()};
#define WICK_HALF(name, ...) \
  WICK_ENTRY(name) = half_run<formulas::name, kernel::formulas::name, Half, __VA_ARGS__>
  WICK_ENTRY(Neg) = sign_run<std::uint16_t, 0xffff, 0x8000>;
  WICK_ENTRY(Abs) = sign_run<std::uint16_t, 0x7fff, 0>;
  WICK_HALF(Relu, 0);
  WICK_HALF(Sqrt, 0);
  WICK_HALF(Add, 0, 1);
  WICK_HALF(Sub, 0, 1);
  WICK_HALF(Mul, 0, 1);
  WICK_HALF(Div, 0, 1);
#undef WICK_HALF
  return routines;
}

#undef WICK_ENTRY

static std::vector<DirectRoutines> narrow_routines() {
  return {routines_for_half<Float16>(), routines_for_half<BFloat16>(), routines_for_complex64()};
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#else

namespace wick::cpu::HWY_NAMESPACE {

template <class T>
static const MapRoutines* vector_routines() {
  return nullptr;
}

static std::vector<DirectRoutines> narrow_routines() { return {}; }

}  // namespace wick::cpu::HWY_NAMESPACE

#endif

#if HWY_ONCE

namespace wick::cpu {

template <class T>
const MapRoutines* vector_formula_routines() {
  return WICK_FOR_TARGET(vector_routines<T>)();
}

std::vector<DirectRoutines> narrow_float_routines() { return WICK_FOR_TARGET(narrow_routines)(); }

template const MapRoutines* vector_formula_routines<float>();
template const MapRoutines* vector_formula_routines<double>();

}  // namespace wick::cpu

#endif
