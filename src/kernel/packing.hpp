// The form in which kernels and their operands cross plugin_table.h. The layouts of std::variant,
// std::optional and std::span depend on the C++ library, so a kernel is serialised: its index in
// `Kernel`, and then each number in it, with no padding. An optional starts with a bool.
#pragma once

#include <complex>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "kernel/kernels.hpp"
#include "kernel/plugin_table.h"

namespace wick::kernel {
namespace packing {

// A structured binding must name every field, so a field or a descriptor that is missing here does
// not compile. The fields are bound by position, and the names are only for the reader.
#define WICK_FIELDS(Descriptor, ...)                    \
  inline auto fields_of(const Descriptor& descriptor) { \
    const auto& [__VA_ARGS__] = descriptor;             \
    return std::tie(__VA_ARGS__);                       \
  }

WICK_FIELDS(Map, formula, dtype)
WICK_FIELDS(Copy, flipped)
WICK_FIELDS(Range, start, step, end)
WICK_FIELDS(Random, kind, first, second, seed, offset)
WICK_FIELDS(Reduce, kind, axis, divisor, term)
WICK_FIELDS(Gather, axis)
WICK_FIELDS(Scatter, kind, axis)
WICK_FIELDS(Scan, kind, backward)
WICK_FIELDS(Sort, descending)
WICK_FIELDS(Search, right)
WICK_FIELDS(SparseProduct, for_weights)
WICK_FIELDS(Require, message)
WICK_FIELDS(Gemm, activation, b_is_weight)
WICK_FIELDS(Blocks, pass, format)
WICK_FIELDS(QuantizedGemm, format, activation)
WICK_FIELDS(Window, size, stride, padding, dilation)
WICK_FIELDS(Conv, pass, windows, groups, activation, scaled)
WICK_FIELDS(Grid, scale, zero_point)
WICK_FIELDS(Requantize, y, x, addend, lowest, highest)
WICK_FIELDS(IntegerProduct, a, y, windows, groups, activation, then, b_is_weight)
WICK_FIELDS(Forest, kind)
WICK_FIELDS(Pool, kind, windows, count_include_pad, divisor_override, backward)
WICK_FIELDS(BatchNorm, training, momentum, eps, relu, pooled)
WICK_FIELDS(BatchNormGrad, training, relu, pooled)
WICK_FIELDS(LayerNorm, eps, centred)
WICK_FIELDS(LayerNormGrad, centred)
WICK_FIELDS(GroupNorm, eps, backward)
WICK_FIELDS(Softmax, log, backward, strided)
WICK_FIELDS(CrossEntropy, ignore_index, smoothing, backward)
WICK_FIELDS(Ctc, backward)
WICK_FIELDS(Attention, scale, first_offset, last_offset, softcap, dropout, backward)
WICK_FIELDS(PagedAttention, scale, window, softcap)
WICK_FIELDS(Fft, inverse, scale)
WICK_FIELDS(Decomposition, kind)
WICK_FIELDS(TriangularSolve, upper, unit)
WICK_FIELDS(LstmGates, backward)
WICK_FIELDS(Rates, lr, momentum)
WICK_FIELDS(Step, rule, rates, weight_decay, maximize, eps, smoothing, decoupled_weight_decay,
            lr_decay, dampening, nesterov, momentum_decay)
#undef WICK_FIELDS

template <class T>
  requires std::is_empty_v<T>
std::tuple<> fields_of(const T& /*descriptor*/) {
  return {};
}

template <class T>
auto fields_of(const std::array<T, 2>& pair) {
  return std::tie(pair[0], pair[1]);
}

/// The types that are copied as they are. Any other pointer might lead to a C++ object.
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::same_as<T, const char*>;

struct Writer {
  std::uint8_t* next;

  template <class T>
  void write(const T& value) {
    if constexpr (Plain<T>) {
      std::memcpy(next, static_cast<const void*>(&value), sizeof value);
      next += sizeof value;
    } else {
      std::apply([this](const auto&... fields) { (this->write(fields), ...); }, fields_of(value));
    }
  }

  template <class T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }

  void write(const Scalar& value) {
    write(value.dtype());
    write(value.integer());
    write(value.real());
    write(value.imag());
  }
};

struct Reader {
  const std::uint8_t* next;

  template <class T>
  T read() {
    return read(std::type_identity<T>());
  }

  template <class T>
  T read(std::type_identity<T> /*type*/) {
    if constexpr (Plain<T>) {
      T value;
      std::memcpy(static_cast<void*>(&value), next, sizeof value);
      next += sizeof value;
      return value;
    } else {
      return read_fields<T>(std::type_identity<decltype(fields_of(std::declval<T>()))>());
    }
  }

  template <class T>
  std::optional<T> read(std::type_identity<std::optional<T>> /*type*/) {
    if (!read<bool>()) return std::nullopt;
    return read<T>();
  }

  Scalar read(std::type_identity<Scalar> /*type*/) {
    const auto dtype = read<DType>();
    const auto integer = read<int64_t>();
    const auto real = read<double>();
    const auto imag = read<double>();
    switch (dtype) {
      case DType::Bool: return integer != 0;
      case DType::Int64: return integer;
      case DType::Float64: return real;
      default: return std::complex(real, imag);
    }
  }

  template <class T, class... Fields>
  T read_fields(std::type_identity<std::tuple<const Fields&...>> /*types*/) {
    // Braces evaluate their elements in order.
    return T{read<Fields>()...};
  }
};

template <class Descriptor>
Kernel read_kernel(Reader reader) {
  return reader.read<Descriptor>();
}

template <class... Descriptors>
constexpr auto readers_of(std::type_identity<std::variant<Descriptors...>> /*type*/) {
  return std::array{read_kernel<Descriptors>...};
}

}  // namespace packing

class PackedKernel {
 public:
  explicit PackedKernel(const Kernel& kernel) {
    packing::Writer writer{bytes_.data()};
    writer.write(static_cast<std::uint8_t>(kernel.index()));
    std::visit([&](const auto& descriptor) { writer.write(descriptor); }, kernel);
  }

  [[nodiscard]] const std::uint8_t* bytes() const { return bytes_.data(); }

 private:
  /// Nothing takes more room packed than it does in memory.
  std::array<std::uint8_t, sizeof(Kernel)> bytes_;
};

inline Kernel unpack_kernel(const std::uint8_t* bytes) {
  static constexpr auto kReaders = packing::readers_of(std::type_identity<Kernel>());
  return kReaders[bytes[0]]({bytes + 1});
}

/// The write log stays behind, because it holds C++ atomics. So a plug-in caches nothing.
inline wick_plugin_view pack_view(const View& view) {
  // This binding, too, stops compiling when a field is added.
  const auto& [data, sizes, strides, count, log, dtype, contiguous, present, on_host] = view;
  return {.data = data,
          .sizes = sizes.data(),
          .strides = strides.data(),
          .count = count,
          .rank = static_cast<std::uint8_t>(sizes.size()),
          .dtype = static_cast<std::uint8_t>(dtype),
          .contiguous = contiguous,
          .present = present,
          .on_host = on_host};
}

inline View unpack_view(const wick_plugin_view& view) {
  const auto& [data, sizes, strides, count, rank, dtype, contiguous, present, on_host] = view;
  return {.data = static_cast<std::byte*>(data),
          .sizes = {sizes, rank},
          .strides = {strides, rank},
          .count = count,
          .dtype = static_cast<DType>(dtype),
          .contiguous = contiguous,
          .present = present,
          .on_host = on_host};
}

/// Room for one launch's operands. It is on the stack, except for an optimizer's long lists.
template <class Operand>
class OperandBuffer : detail::Pinned {
 public:
  explicit OperandBuffer(std::size_t capacity)
      : many_(capacity > kFew ? capacity : 0),
        first_(capacity > kFew ? many_.data() : reinterpret_cast<Operand*>(few_.data())) {}

  void push_back(const Operand& operand) { new (first_ + count_++) Operand(operand); }
  [[nodiscard]] const Operand* data() const { return first_; }

 private:
  static constexpr std::size_t kFew = 2 * kMaxOperands;

  /// Raw bytes, so that a launch does not pay for clearing the slots that it leaves unused.
  alignas(Operand) std::array<std::byte, kFew * sizeof(Operand)> few_;
  std::vector<Operand> many_;
  Operand* first_;
  std::size_t count_ = 0;
};

}  // namespace wick::kernel
