// A plan for complex FFTs of one length, with its twiddle factors. plan.cpp has the algorithms, and
// simd/fft.hpp the two layouts.
#pragma once

#include <wick/api.hpp>

#include <memory>
#include <vector>

#include "cpu/simd/fft.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {

enum class FftLayout : std::uint8_t { Row, Bundle };

template <class T>
class FftPlan : detail::Pinned {
 public:
  virtual ~FftPlan() = default;

  /// Transforms `data`, and returns the buffer that has the result: `data` or `spare`.
  virtual T* transform(T* data, T* spare, bool inverse) const = 0;

  /// The complex numbers for each signal that both buffers need room for.
  [[nodiscard]] virtual int64_t capacity() const = 0;
};

template <class T>
struct FftTables {
  std::unique_ptr<const FftPlan<T>> plan;
  /// For real signals of twice the length, the factors of `untangle`. It is empty otherwise.
  std::vector<std::complex<T>> untangling;
};

struct FftKey {
  friend bool operator==(const FftKey&, const FftKey&) = default;

  int64_t length;
  FftLayout layout;
  /// Whether the complex numbers are pairs of real samples.
  bool packed;
};

/// The tables of recent lengths are cached, because they cost more than a transform.
template <class T>
std::shared_ptr<const FftTables<T>> fft_tables(const FftKey& key);

/// The signals that a layout holds side by side.
template <class T>
int64_t signals_in(FftLayout layout) {
  return layout == FftLayout::Bundle ? routines<T>().lanes : 1;
}

template <class T>
const FftLayoutRoutines<T>& layout_routines(FftLayout layout) {
  return layout == FftLayout::Bundle ? fft_routines<T>().bundles : fft_routines<T>().rows;
}

}  // namespace wick::cpu
