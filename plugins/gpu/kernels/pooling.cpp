// 2-d max and average pooling over channels-last images, forward and backward. Each thread writes
// four channels of one pixel. Backward gathers from the windows that cover its pixel, so it needs
// no atomics. Forward averages use Kahan summation.
#include <limits>

#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"

namespace wick::gpu {
namespace {

using kernel::Pool;

struct Span {
  int64_t begin;
  int64_t end;
};

struct Axis {
  /// The positions that window i spans, padding included.
  [[nodiscard]] WICK_DEVICE Span padded_window(int64_t i) const {
    if (adaptive) return {i * inputs / windows, ceil_div((i + 1) * inputs, windows)};
    const int64_t begin = i * window.stride - window.padding;
    return {begin, begin + (window.size - 1) * window.dilation + 1};
  }

  /// The part of window i that is inside the image. Its inputs are a dilation apart.
  [[nodiscard]] WICK_DEVICE Span sources(int64_t i) const {
    const auto [begin, end] = padded_window(i);
    return {begin < 0 ? begin + round_up(-begin, window.dilation) : begin,
            end < inputs ? end : inputs};
  }

  /// The windows whose span contains input i.
  [[nodiscard]] WICK_DEVICE Span windows_over(int64_t i) const {
    if (adaptive) return {i * windows / inputs, ceil_div((i + 1) * windows, inputs)};
    const int64_t earliest = i + window.padding - (window.size - 1) * window.dilation;
    const int64_t end = (i + window.padding) / window.stride + 1;
    return {earliest > 0 ? ceil_div(earliest, window.stride) : 0, end < windows ? end : windows};
  }

  [[nodiscard]] WICK_DEVICE int64_t divisor(int64_t i) const {
    if (fixed_divisor != 0) return fixed_divisor;
    const auto [begin, end] = counts_padding ? padded_window(i) : sources(i);
    return (end < inputs + window.padding ? end : inputs + window.padding) - begin;
  }

  kernel::Window window;
  int64_t inputs;
  int64_t windows;
  /// If not 0, this is the axis's factor of every average's divisor.
  int64_t fixed_divisor;
  /// Whether the windows are derived from `inputs` and `windows`, as in adaptive pooling.
  bool adaptive;
  /// Whether an average's divisor includes the padding.
  bool counts_padding;
};

/// One step of Kahan summation, which keeps a large window's error as small as that of a few terms.
/// `compensation` is what the sum has gained by rounding.
template <class T>
WICK_DEVICE void kahan_add(T& sum, T& compensation, T term) {
  const T corrected = term - compensation;
  const T next = sum + corrected;
  const T gained = (next - sum) - corrected;
  // Once the sum is infinite, the correction would be NaN, so it is dropped.
  compensation = formulas::is_nan(gained * T(0)) ? T(0) : gained;
  sum = next;
}

// Max and average, forward and backward, are four kernels, because one would take 124 registers.
template <class T, bool Largest, bool Backward>
struct PoolBody {
  using Position = std::conditional_t<std::same_as<T, double>, int64_t, std::int32_t>;

  struct Place {
    int64_t row;
    int64_t column;
    /// The run's offsets: in the destination, and in the first pixel of the source image.
    int64_t to;
    int64_t from;
    int count;
  };

  WICK_DEVICE void operator()(int64_t thread) const {
    const int64_t height = Backward ? down.inputs : down.windows;
    const int64_t width = Backward ? across.inputs : across.windows;
    const int64_t sources = Backward ? down.windows * across.windows : down.inputs * across.inputs;
    const int64_t pixel = thread / runs;
    const int64_t channel = (thread - pixel * runs) * kRun<T>;
    const int64_t line = pixel / width;
    const int64_t image = line / height;
    const Place place{line - image * height, pixel - line * width, pixel * channels + channel,
                      image * sources * channels + channel, run_length<T>(channels - channel)};
    to.store(place.to, 1, place.count, Backward ? input_grad(place) : pool(place));
  }

  [[nodiscard]] WICK_DEVICE Run<T> pool(const Place& place) const {
    const Span rows = down.sources(place.row);
    const Span columns = across.sources(place.column);
    const bool empty = rows.begin >= rows.end || columns.begin >= columns.end;
    Run<T> result = repeated(Largest ? -std::numeric_limits<T>::infinity() : T(0));
    Run<T> compensation = repeated(T(0));
    // If a window holds only -inf, its argmax is its first pixel.
    Run<Position> winners =
        repeated(static_cast<Position>(empty ? -1 : rows.begin * across.inputs + columns.begin));
    for (int64_t h = rows.begin; h < rows.end; h += down.window.dilation) {
      for (int64_t w = columns.begin; w < columns.end; w += across.window.dilation) {
        const int64_t position = h * across.inputs + w;
        const Run<T> run = from.load<T>(place.from + position * channels, 1, place.count);
        WICK_UNROLL(4)
        for (int i = 0; i < kRun<T>; ++i) {
          if (!Largest) {
            kahan_add(result[i], compensation[i], run[i]);
          } else if (run[i] > result[i] || formulas::is_nan(run[i])) {
            result[i] = run[i];
            winners[i] = static_cast<Position>(position);
          }
        }
      }
    }
    if (positions.present()) positions.store(place.to, 1, place.count, winners);
    return Largest ? result : divided(result, place.row, place.column);
  }

  [[nodiscard]] WICK_DEVICE Run<T> input_grad(const Place& place) const {
    const Span rows = down.windows_over(place.row);
    const Span columns = across.windows_over(place.column);
    const int64_t here = place.row * across.inputs + place.column;
    Run<T> total = repeated(T(0));
    for (int64_t h = rows.begin; h < rows.end; ++h) {
      for (int64_t w = columns.begin; w < columns.end; ++w) {
        const int64_t at = place.from + (h * across.windows + w) * channels;
        const Run<T> grads = from.load<T>(at, 1, place.count);
        const Run<T> terms = Largest ? grads : divided(grads, h, w);
        const Run<int64_t> winners =
            Largest ? positions.load<int64_t>(at, 1, place.count) : repeated(here);
        WICK_UNROLL(4)
        for (int i = 0; i < kRun<T>; ++i) total[i] += winners[i] == here ? terms[i] : T(0);
      }
    }
    return total;
  }

  [[nodiscard]] WICK_DEVICE Run<T> divided(Run<T> run, int64_t row, int64_t column) const {
    const T divisor = static_cast<T>(down.divisor(row)) * static_cast<T>(across.divisor(column));
    WICK_UNROLL(4)
    for (int i = 0; i < kRun<T>; ++i) run[i] /= divisor;
    return run;
  }

  FloatMemory to;
  FloatMemory from;
  Memory positions;
  Axis down;
  Axis across;
  int64_t channels;
  int64_t runs;
};

/// `Largest` selects max pooling, and otherwise it averages. The operands are y, positions? <- x,
/// or with `Backward`, dx <- dy, positions?.
template <class T, bool Largest, bool Backward>
void pool_as(Queue& queue, const Pool& pool, const Operands& operands) {
  const View& to = operands.out();
  const View& from = operands.in();
  const auto axis = [&](int number) {
    const int64_t fixed = number == 0 || pool.divisor_override == 0 ? pool.divisor_override : 1;
    return Axis{.window = pool.windows ? (*pool.windows)[number] : kernel::Window(),
                .inputs = (Backward ? to : from).sizes[2 + number],
                .windows = (Backward ? from : to).sizes[2 + number],
                .fixed_divisor = fixed,
                .adaptive = !pool.windows,
                .counts_padding = pool.count_include_pad};
  };
  const int64_t channels = to.sizes[1];
  const int64_t runs = ceil_div(channels, kRun<T>);
  launch(queue, to.count / channels * runs,
         PoolBody<T, Largest, Backward>{to, from, Backward ? operands.in(1) : operands.out(1),
                                        axis(0), axis(1), channels, runs});
}

}  // namespace

void run(Queue& queue, const Pool& pool, const Operands& operands) {
  visit_float(operands.out().dtype, [&]<class T>(T) {
    if (pool.kind == Pool::Kind::Max) {
      (pool.backward ? pool_as<T, true, true> : pool_as<T, true, false>)(queue, pool, operands);
    } else {
      (pool.backward ? pool_as<T, false, true> : pool_as<T, false, false>)(queue, pool, operands);
    }
  });
}

}  // namespace wick::gpu
