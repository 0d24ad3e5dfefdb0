// Batched FFTs of any length. Short rows are transposed into bundles, so that each SIMD lane
// transforms a row of its own. Long rows, and a few rows of middling length, go one at a time.
// fft/plan.cpp has the complex transforms.
//
// An even number of real samples is packed into half as many complex numbers, whose spectrum is
// then untangled. An odd number takes a complex transform of the full length.
//
// The algorithm depends only on the shapes, and lanes never mix, so threads change no result.
#include "base/dtypes.hpp"
#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/fft/plan.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {
namespace {

/// At this length, a bundle and its spare take 512 KB with AVX-512, and still fit in L2.
constexpr int64_t kLongestBundle = 2048;
/// From this length on, a row's own columns fill most lanes.
constexpr int64_t kShortestRow = 128;

template <class T>
class BatchedFft {
 public:
  BatchedFft(const kernel::Fft& fft, const View& y, const View& x)
      : fft_(fft),
        y_(y),
        x_(x),
        real_input_(!is_complex(x.dtype)),
        real_output_(!is_complex(y.dtype)),
        key_(key_for((real_output_ ? y : x).sizes[1], real_input_ || real_output_, x.sizes[0])),
        signals_(signals_in<T>(key_.layout)),
        tables_(fft_tables<T>(key_)) {}

  void run() const {
    const int64_t rows = x_.sizes[0];
    const int64_t tasks = ceil_div(rows, signals_);
    // Untangling needs one more element.
    const int64_t size = 2 * (tables_->plan->capacity() + 1) * signals_;
    // With too few rows for the threads, the four-step FFT shares out each row's columns instead.
    const bool within_rows = key_.length > kLongestBundle && rows < available_threads();
    parallel_for(tasks, within_rows ? tasks : grain_for(2 * size), [&](int64_t begin, int64_t end) {
      const Buffer<T> buffers(2 * size);
      for (int64_t row = begin * signals_; row < end * signals_; row += signals_) {
        const int64_t count = std::min(signals_, rows - row);
        load(buffers.data(), row, count);
        store(transform(buffers.data(), buffers.data() + size), row, count);
      }
    });
  }

 private:
  static FftKey key_for(int64_t samples, bool real, int64_t rows) {
    const bool packed = real && samples % 2 == 0;
    const int64_t length = packed ? samples / 2 : samples;
    const bool fills_lanes = 2 * rows > routines<T>().lanes;
    const bool bundled = length <= kLongestBundle && (fills_lanes || length < kShortestRow);
    return {length, bundled ? FftLayout::Bundle : FftLayout::Row, packed};
  }

  /// The real parts of a buffer's element, one for each signal. The imaginary parts follow them.
  [[nodiscard]] T* element(T* buffer, int64_t i) const { return buffer + 2 * i * signals_; }

  void load(T* buffer, int64_t row, int64_t count) const {
    const int64_t parts = real_input_ ? 1 : 2;
    const int64_t columns = x_.sizes[1];
    const int64_t row_stride = parts * x_.strides[0];
    const T* from = x_.as<T>() + row * row_stride;
    // A real sample that is not packed is followed by an imaginary part of 0.
    const int64_t spacing = real_input_ && key_.packed ? 1 : 2;
    if (count < signals_ || spacing != parts)
      std::fill_n(buffer, spacing * columns * signals_, T(0));
    if (x_.strides[1] == 1 && spacing == parts) {
      if (signals_ == 1) {
        std::copy_n(from, parts * columns, buffer);
      } else {
        routines<T>().transpose(buffer, signals_, from, row_stride, count, parts * columns);
      }
      return;
    }
    for (int64_t i = 0; i < columns; ++i) {
      for (int64_t part = 0; part < parts; ++part) {
        T* to = buffer + (i * spacing + part) * signals_;
        const T* first = from + i * parts * x_.strides[1] + part;
        for (int64_t signal = 0; signal < count; ++signal) to[signal] = first[signal * row_stride];
      }
    }
  }

  void store(T* buffer, int64_t row, int64_t count) const {
    const int64_t numbers = (real_output_ ? 1 : 2) * y_.sizes[1];
    // The real result of an odd length has an imaginary part, which is passed over.
    const int64_t stride = (real_output_ && !key_.packed ? 2 : 1) * signals_;
    // A packed inverse transform sums half as many terms.
    const auto scale = static_cast<T>(real_output_ && key_.packed ? 2 * fft_.scale : fft_.scale);
    if (scale != 1) routines<T>().shift_and_scale(buffer, numbers * stride, /*shift=*/0, scale);
    T* to = y_.as<T>() + row * numbers;
    if (stride == 1) {
      std::copy_n(buffer, numbers, to);
    } else {
      routines<T>().transpose(to, numbers, buffer, stride, numbers, count);
    }
  }

  /// Returns the buffer that has the result.
  T* transform(T* data, T* spare) const {
    const int64_t length = key_.length;
    const auto untangle = [&](T* to, const T* from, int64_t count) {
      layout_routines<T>(key_.layout)
          .untangle(to, from, length, {tables_->untangling.data(), count, fft_.inverse});
    };
    if (real_output_) complete_spectrum(data);
    if (real_output_ && key_.packed) {
      untangle(spare, data, length);
      std::swap(data, spare);
    }
    T* result = tables_->plan->transform(data, spare, fft_.inverse);
    if (!real_input_ || !key_.packed) return result;
    // A spectrum is periodic.
    std::copy_n(result, 2 * signals_, element(result, length));
    T* other = result == data ? spare : data;
    untangle(other, result, length + 1);
    return other;
  }

  /// Makes the first half of a spectrum that of a real signal. As in NumPy, the imaginary parts at
  /// the frequency 0 and at the Nyquist frequency are ignored.
  void complete_spectrum(T* data) const {
    std::fill_n(data + signals_, signals_, T(0));
    if (key_.packed) {
      std::fill_n(element(data, key_.length) + signals_, signals_, T(0));
      return;
    }
    for (int64_t k = 1; k <= key_.length / 2; ++k) {
      const T* from = element(data, k);
      T* to = element(data, key_.length - k);
      std::copy_n(from, signals_, to);
      std::transform(from + signals_, from + 2 * signals_, to + signals_, std::negate());
    }
  }

  const kernel::Fft& fft_;
  const View& y_;
  const View& x_;
  bool real_input_;
  bool real_output_;
  FftKey key_;
  int64_t signals_;
  std::shared_ptr<const FftTables<T>> tables_;
};

}  // namespace

void run(const kernel::Fft& fft, const Operands& operands) {
  visit_float(real_dtype(operands.out().dtype),
              [&]<class T>(T) { BatchedFft<T>(fft, operands.out(), operands.in()).run(); });
}

}  // namespace wick::cpu
