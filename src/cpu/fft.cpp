// Batched FFTs of any length. Short rows are transposed into bundles, so that each SIMD lane
// transforms a row of its own. Long rows, and a few rows of middling length, go one at a time.
// Adjacent columns are bundles already, and need no transposing. fft/plan.cpp has the complex
// transforms.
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
    const int64_t size =
        2 * std::max(tables_->plan->capacity() + 1, is_two_sided() ? y_.sizes[1] : 0) * signals_;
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

  /// Whether packed real samples are to give their negative frequencies too.
  [[nodiscard]] bool is_two_sided() const {
    return real_input_ && key_.packed && y_.sizes[1] > key_.length + 1;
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
    if (is_two_sided()) mirror(other, 2 * length);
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
    mirror(data, key_.length);
  }

  /// Sets each negative frequency to the conjugate of its positive twin.
  void mirror(T* data, int64_t length) const {
    for (int64_t k = 1; 2 * k < length; ++k) {
      const T* from = element(data, k);
      T* to = element(data, length - k);
      for (int64_t signal = 0; signal < signals_; ++signal) {
        to[signal] = from[signal];
        to[signals_ + signal] = -from[signals_ + signal];
      }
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

/// Transforms the columns of the contiguous, complex matrices x[count, length, columns].
template <class T>
void transform_columns(const kernel::Fft& fft, const View& y, const View& x) {
  const int64_t length = x.sizes[1];
  const int64_t columns = x.sizes[2];
  const int64_t lanes = routines<T>().lanes;
  const int64_t bundles = ceil_div(columns, lanes);
  const auto tables = fft_tables<T>({length, FftLayout::Bundle, /*packed=*/false});
  const int64_t size = 2 * tables->plan->capacity() * lanes;
  const auto scale = static_cast<T>(fft.scale);
  parallel_for(x.sizes[0] * bundles, grain_for(2 * size), [&](int64_t begin, int64_t end) {
    const Buffer<T> buffers(2 * size);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t column = task % bundles * lanes;
      const int64_t offset = 2 * (task / bundles * length * columns + column);
      const FftColumns part{length, std::min(lanes, columns - column), columns};
      fft_routines<T>().bundle_columns(buffers.data(), x.as<T>() + offset, part);
      T* result = tables->plan->transform(buffers.data(), buffers.data() + size, fft.inverse);
      if (scale != 1) routines<T>().shift_and_scale(result, 2 * length * lanes, /*shift=*/0, scale);
      fft_routines<T>().unbundle_columns(y.as<T>() + offset, result, part);
    }
  });
}

}  // namespace

void run(const kernel::Fft& fft, const Operands& operands) {
  visit_float(real_dtype(operands.out().dtype), [&]<class T>(T) {
    if (operands.in().sizes.size() == 3) {
      transform_columns<T>(fft, operands.out(), operands.in());
    } else {
      BatchedFft<T>(fft, operands.out(), operands.in()).run();
    }
  });
}

}  // namespace wick::cpu
