// Vectorised loads and stores with dtype conversion, for all GPU kernels. A thread works on a run:
// four elements, moved in one access where they are contiguous and aligned.
//
// Kernels compute in four types, as the CPU's do, and switch on each operand's dtype at run time.
// All threads take the same branch, so warps do not diverge, and its cost is small beside the
// memory traffic. One compiled kernel thus replaces dozens.
#pragma once

#include <array>

#include "base/convert.hpp"
#include "base/dtypes.hpp"
#include "kernel/formulas.hpp"
#include "kernel/view.hpp"
#include "kernel/working_types.hpp"
#include "launcher.hpp"

namespace wick::gpu {

namespace formulas = kernel::formulas;

using kernel::visit_float;
using kernel::visit_real;

template <class Body>
void visit_number(DType dtype, const Body& body) {
  is_complex(dtype) ? body(Complex<double>{}) : visit_real(dtype, body);
}

template <class T>
T scalar_as(const Scalar& number) {
  if (!is_inexact(number.dtype())) return convert<T>(number.integer());
  return convert<T>(Complex<double>(number.real(), number.imag()));
}

/// The elements in a run. Four float32 make one 16-byte load or store.
template <class T>
constexpr int kRun = formulas::Complex<T> ? 1 : 4;

template <class T, int Count = kRun<T>>
using Run = std::array<T, Count>;

template <class T>
WICK_DEVICE Run<T> repeated(T value) {
  Run<T> run;
  WICK_UNROLL(4)
  for (int i = 0; i < kRun<T>; ++i) run[i] = value;
  return run;
}

/// How many of a run's elements exist, when `left` remain.
template <class T>
WICK_DEVICE int run_length(int64_t left) {
  return left < kRun<T> ? static_cast<int>(left) : kRun<T>;
}

template <class To, class From>
WICK_DEVICE To cast(From value) {
  if constexpr (detail::HalfFloat<From>) {
    return convert<To>(to_float(value));
  } else if constexpr (detail::HalfFloat<To>) {
    return from_float<To>(convert<float>(value));
  } else {
    return convert<To>(value);
  }
}

/// A pointer to an operand, with its dtype. With `Floats`, it handles only the floating dtypes
/// whose working type is the `T` asked for, which makes less code.
template <bool Floats>
class BasicMemory {
 public:
  BasicMemory() = default;
  BasicMemory(const void* data, DType dtype) : data_(const_cast<void*>(data)), dtype_(dtype) {}
  BasicMemory(const kernel::View& view) : BasicMemory(view.data, view.dtype) {}

  [[nodiscard]] WICK_HOST_DEVICE bool present() const { return data_ != nullptr; }

  /// Loads `count` elements from `at`, `step` apart. The rest of the run repeats the first element.
  template <class T, int Count = kRun<T>>
  [[nodiscard]] WICK_DEVICE Run<T, Count> load(int64_t at, int64_t step, int count) const {
    Run<T, Count> run;
    visit<T>([&]<class Stored>(Stored* data) {
      Pack<Stored, Count> pack;
      if (pack.lies_at(data + at, step, count)) {
        pack = *reinterpret_cast<const Pack<Stored, Count>*>(data + at);
      } else {
        WICK_UNROLL(4)
        for (int i = 0; i < Count; ++i) pack.items[i] = data[at + (i < count ? i * step : 0)];
      }
      WICK_UNROLL(4)
      for (int i = 0; i < Count; ++i) run[i] = cast<T>(pack.items[i]);
    });
    return run;
  }

  template <class T, std::size_t Count>
  WICK_DEVICE void store(int64_t at, int64_t step, int count,
                         const std::array<T, Count>& run) const {
    constexpr int kCount = Count;
    visit<T>([&]<class Stored>(Stored* data) {
      Pack<Stored, kCount> pack;
      WICK_UNROLL(4)
      for (int i = 0; i < kCount; ++i) pack.items[i] = cast<Stored>(run[i]);
      if (pack.lies_at(data + at, step, count)) {
        *reinterpret_cast<Pack<Stored, kCount>*>(data + at) = pack;
        return;
      }
      WICK_UNROLL(4)
      for (int i = 0; i < kCount; ++i) {
        if (i < count) data[at + i * step] = pack.items[i];
      }
    });
  }

  template <class T>
  [[nodiscard]] WICK_DEVICE T get(int64_t at) const {
    return load<T, 1>(at, 0, 1)[0];
  }

  template <class T>
  WICK_DEVICE void set(int64_t at, T value) const {
    store(at, 0, 1, Run<T, 1>{value});
  }

 private:
  template <class Stored, int Count>
  struct alignas(Count == 1 ? alignof(Stored) : std::min<std::size_t>(16, Count * sizeof(Stored)))
      Pack {
    WICK_DEVICE static bool lies_at(const Stored* first, int64_t step, int count) {
      return Count > 1 && step == 1 && count == Count &&
             reinterpret_cast<std::uintptr_t>(first) % alignof(Pack) == 0;
    }

    std::array<Stored, Count> items;
  };

  template <class Stored>
  [[nodiscard]] WICK_DEVICE Stored* as() const {
    return static_cast<Stored*>(data_);
  }

  template <class T, class Access>
  WICK_DEVICE void visit(const Access& access) const {
    if constexpr (Floats && std::same_as<T, double>) {
      access(as<double>());
    } else if (dtype_ == DType::Float32) {
      access(as<float>());
    } else if (dtype_ == DType::BFloat16) {
      access(as<BFloat16>());
    } else if (Floats || dtype_ == DType::Float16) {
      access(as<Float16>());
    } else if constexpr (!Floats) {
      switch (dtype_) {
        case DType::UInt8: return access(as<std::uint8_t>());
        case DType::Int8: return access(as<std::int8_t>());
        case DType::Int16: return access(as<std::int16_t>());
        case DType::Int32: return access(as<std::int32_t>());
        case DType::Int64: return access(as<int64_t>());
        case DType::UInt16: return access(as<std::uint16_t>());
        case DType::UInt32: return access(as<std::uint32_t>());
        case DType::UInt64: return access(as<std::uint64_t>());
        case DType::Float64: return access(as<double>());
        case DType::Complex32: return access(as<Complex32>());
        case DType::Complex64: return access(as<Complex<float>>());
        case DType::Complex128: return access(as<Complex<double>>());
        default: return access(as<bool>());
      }
    }
  }

  void* data_ = nullptr;
  DType dtype_ = DType::Float32;
};

/// An operand of any dtype.
using Memory = BasicMemory<false>;
/// An operand of float16, bfloat16 or float32, which is read as float, or of float64.
using FloatMemory = BasicMemory<true>;

}  // namespace wick::gpu
