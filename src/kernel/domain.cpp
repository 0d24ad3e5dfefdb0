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

bool is_byte(DType dtype) { return dtype == DType::UInt8 || dtype == DType::Int8; }

bool takes(const Map& map, DType dtype) {
  if (dtype == DType::UInt64 && !ignores_sign(map.formula)) return false;
  return kDomains[static_cast<int>(map.formula)][static_cast<int>(category(dtype))];
}

bool takes(const Reduce& reduce, DType dtype) {
  if (reduce.term || reduce.kind == Reduce::Kind::Product) return is_floating_point(dtype);
  return reduce.kind == Reduce::Kind::Sum || !is_complex(dtype);
}

bool takes(const Gemm& gemm, DType dtype) {
  return is_floating_point(dtype) || (dtype != DType::Bool && !gemm.activation);
}

bool takes(const Pool& pool, DType dtype) {
  return is_floating_point(dtype) || (pool.kind == Pool::Kind::Max && is_byte(dtype));
}

template <class K>
bool takes(const K& kernel, DType dtype) {
  if constexpr (kIsOneOf<K, Scatter, Scan>) {
    return (kernel.kind != K::Kind::Max && kernel.kind != K::Kind::Min) ||
           (!is_complex(dtype) && dtype != DType::UInt64);
  } else if constexpr (kIsOneOf<K, Sort, Search>) {
    return !is_complex(dtype);
  } else if constexpr (kIsOneOf<K, QuantizedGemm, PagedAttention>) {
    return dtype == DType::Float32;
  } else if constexpr (std::same_as<K, Requantize>) {
    return dtype == DType::Float32 || is_byte(dtype);
  } else if constexpr (std::same_as<K, IntegerProduct>) {
    return is_byte(dtype);
  } else if constexpr (std::same_as<K, Forest>) {
    return dtype == DType::Float32 || dtype == DType::Float64;
  } else if constexpr (std::same_as<K, Fft>) {
    return is_inexact(dtype) && accumulator_dtype(dtype) == dtype;
  } else if constexpr (kIsOneOf<K, Decomposition, TriangularSolve>) {
    return dtype == DType::Float32 || dtype == DType::Float64 || dtype == DType::Complex128;
  } else {
    return kIsOneOf<K, Copy, Range, Random, Gather, NonZero, Require, Blocks, Pivots> ||
           is_floating_point(dtype);
  }
}

}  // namespace

bool is_defined(const Kernel& kernel, DType dtype) {
  return std::visit([&](const auto& given) { return takes(given, dtype); }, kernel);
}

}  // namespace wick::kernel
