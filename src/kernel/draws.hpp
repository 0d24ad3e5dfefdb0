// The distributions of the `Random` kernel, which every device shares. Each turns one Philox block
// into two or four values.
#pragma once

#include "base/dtypes.hpp"
#include "kernel/kernels.hpp"
#include "kernel/philox.hpp"

namespace wick::kernel {

template <class T>
using Draws = std::array<T, kDrawsPerBlock<T>>;

/// Uniform, normal and Bernoulli draws, computed in `T` for a tensor of `dtype`.
template <class T>
class FloatDraws {
 public:
  FloatDraws(const Random& random, DType dtype)
      : kind_(random.kind),
        dtype_(dtype),
        bits_(significand_bits(kind_ == Random::Kind::Uniform ? dtype : dtype_of<T>())),
        first_(static_cast<T>(random.first.real())),
        second_(static_cast<T>(random.second.real())) {}

  WICK_HOST_DEVICE Draws<T> operator()(const PhiloxBlock& block) const {
    Draws<T> values;
    for (int i = 0; i < kDrawsPerBlock<T>; ++i) values[i] = unit_draw<T>(block, i, bits_);
    if (kind_ == Random::Kind::Normal) {
      for (int i = 0; i < kDrawsPerBlock<T>; i += 2) {
        const std::array<T, 2> normals = normal_pair(values[i], values[i + 1]);
        for (int j = 0; j < 2; ++j) values[i + j] = first_ + second_ * normals[j];
      }
    } else if (kind_ == Random::Kind::Bernoulli) {
      for (T& value : values) value = static_cast<T>(value < first_) * second_;
    } else {
      for (T& value : values) {
        value = first_ + (second_ - first_) * value;
        // Scaling and rounding can still give the upper bound, which the range excludes.
        if (!(as_stored(value) < as_stored(second_))) value = first_;
      }
    }
    return values;
  }

 private:
  [[nodiscard]] WICK_HOST_DEVICE T as_stored(T value) const {
    if (dtype_ == DType::Float16) return Float16(static_cast<float>(value));
    return dtype_ == DType::BFloat16 ? T(BFloat16(static_cast<float>(value))) : value;
  }

  Random::Kind kind_;
  DType dtype_;
  int bits_;
  T first_;
  T second_;
};

class IntegerDraws {
 public:
  explicit IntegerDraws(const Random& random)
      : low_(random.first.integer()), range_(random.second.integer() - low_) {}

  WICK_HOST_DEVICE Draws<int64_t> operator()(const PhiloxBlock& block) const {
    return {static_cast<int64_t>(low_ + bounded_draw(wide_word(block, 0), range_)),
            static_cast<int64_t>(low_ + bounded_draw(wide_word(block, 1), range_))};
  }

 private:
  std::uint64_t low_;
  std::uint64_t range_;
};

/// The random choice of the inside-out Fisher-Yates shuffle. Step i puts i at this position, which
/// is from 0 to i, and moves what was there to position i.
WICK_HOST_DEVICE inline int64_t shuffle_position(std::uint64_t seed, std::uint64_t offset,
                                                 int64_t i) {
  const PhiloxBlock block = philox(seed, offset + i / 2);
  const std::uint64_t word = i % 2 == 0 ? wide_word(block, 0) : wide_word(block, 1);
  return static_cast<int64_t>(bounded_draw(word, i + 1));
}

}  // namespace wick::kernel
