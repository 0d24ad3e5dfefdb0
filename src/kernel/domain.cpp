// Which dtypes each kernel is defined for. A formula's dtypes follow from its C++ constraints.
#include "kernel/domain.hpp"

#include <algorithm>
#include <complex>

#include "base/dtypes.hpp"
#include "kernel/formulas.hpp"

namespace wick::kernel {
namespace {

/// Whether `F` takes bools, integers, floats and complex numbers. Bools are computed as integers.
template <class F, int Inputs>
constexpr std::array kDomain{
    formulas::kTakes<F, int64_t, Inputs>, formulas::kTakes<F, int64_t, Inputs>,
    formulas::kTakes<F, float, Inputs>, formulas::kTakes<F, std::complex<double>, Inputs>};

#define WICK_DOMAIN(name, inputs) kDomain<formulas::name, inputs>,
constexpr std::array kDomains{WICK_FORMULAS(WICK_DOMAIN)};
#undef WICK_DOMAIN

/// Kernels compute with uint64 as int64, so they take it only where the sign makes no difference.
bool ignores_sign(Formula formula) {
  using enum Formula;
  constexpr std::array kFormulas{Neg,    Conj,     Floor,  Ceil,      Round,     Trunc,  IsNan,
                                 IsInf,  IsFinite, Add,    AddScaled, Sub,       Mul,    Where,
                                 Eq,     Ne,       And,    Or,        Xor,       Square, Cube,
                                 BitAnd, BitOr,    BitXor, ShiftLeft, AddProduct};
  return std::ranges::count(kFormulas, formula) > 0;
}

}  // namespace

bool is_defined(const Kernel& kernel, DType dtype) {
  return std::visit(
      [&]<class K>(const K& given) {
        if constexpr (std::same_as<K, Map>) {
          if (dtype == DType::UInt64 && !ignores_sign(given.formula)) return false;
          return kDomains[static_cast<int>(given.formula)][static_cast<int>(category(dtype))];
        } else if constexpr (std::same_as<K, Reduce>) {
          if (given.term || given.kind == Reduce::Kind::Product) return is_floating_point(dtype);
          return given.kind == Reduce::Kind::Sum || !is_complex(dtype);
        } else if constexpr (kIsOneOf<K, Scatter, Scan>) {
          return (given.kind != K::Kind::Max && given.kind != K::Kind::Min) ||
                 (!is_complex(dtype) && dtype != DType::UInt64);
        } else if constexpr (kIsOneOf<K, Sort, Search>) {
          return !is_complex(dtype);
        } else if constexpr (std::same_as<K, Gemm>) {
          return is_floating_point(dtype) || (dtype != DType::Bool && !given.activation);
        } else if constexpr (kIsOneOf<K, QuantizedGemm, PagedAttention>) {
          return dtype == DType::Float32;
        } else if constexpr (std::same_as<K, Requantize>) {
          return dtype == DType::Float32 || dtype == DType::UInt8 || dtype == DType::Int8;
        } else if constexpr (std::same_as<K, IntegerProduct>) {
          return dtype == DType::UInt8 || dtype == DType::Int8;
        } else if constexpr (std::same_as<K, Pool>) {
          return is_floating_point(dtype) ||
                 (given.kind == Pool::Kind::Max && (dtype == DType::UInt8 || dtype == DType::Int8));
        } else if constexpr (std::same_as<K, Forest>) {
          return dtype == DType::Float32 || dtype == DType::Float64;
        } else if constexpr (std::same_as<K, Fft>) {
          return is_inexact(dtype) && accumulator_dtype(dtype) == dtype;
        } else {
          return kIsOneOf<K, Copy, Range, Random, Gather, NonZero, Require, Blocks> ||
                 is_floating_point(dtype);
        }
      },
      kernel);
}

}  // namespace wick::kernel
