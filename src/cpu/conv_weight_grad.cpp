// The gradient of a convolution's weight, as an implicit GEMM whose K runs over the output pixels:
//
//   dweight[tap, input][output] = sum over pixels of x[pixel + tap][input] * dy[pixel][output]
//
// The result is small and K is long, so this is a split-K GEMM. The pixels are cut into parts, each
// part sums into a buffer of its own, and the buffers are added in order. The parts depend only on
// the shapes, so the thread count changes no result.
#include <algorithm>

#include "cpu/families.hpp"
#include "cpu/gemm/block_product.hpp"
#include "cpu/gemm/block_sizes.hpp"
#include "cpu/parallel.hpp"
#include "cpu/patches.hpp"

namespace wick::cpu {
namespace {

/// Limits on the number of parts, and on the elements in all their buffers (4 MB of float32). More
/// parts would keep more threads busy, but each adds a buffer to sum at the end.
constexpr int64_t kMostParts = 32;
constexpr int64_t kMostPartialSums = 1 << 20;
/// The rows of sums that are transposed into the weight together. 16 floats fill a cache line.
constexpr int64_t kWrittenRows = 16;

template <class T>
class WeightGradient {
 public:
  WeightGradient(const kernel::Conv& conv, const Operands& operands)
      : dweight_(operands.out()),
        x_(operands.in(0)),
        dy_(operands.in(1)),
        down_(Axis::forward(conv.windows[0], dy_.height)),
        across_(Axis::forward(conv.windows[1], dy_.width)),
        groups_(conv.groups),
        inputs_(x_.channels / groups_),
        outputs_(dy_.channels / groups_),
        depthwise_(inputs_ == 1 && outputs_ == 1 && groups_ > 1),
        patches_(x_, down_, across_, depthwise_ ? 64 : 256),
        taps_(patches_.taps(inputs_)),
        rows_(std::ssize(taps_) * inputs_),
        parts_(std::clamp<int64_t>(kMostPartialSums / dweight_.count, 1,
                                   std::min(kMostParts, patches_.bands()))),
        sums_(parts_ * dweight_.count) {}

  void run() const {
    const int64_t panel = routines<T>().nr;
    const int64_t wanted = ceil_div(2 * int64_t{available_threads()}, parts_ * groups_);
    const int64_t width =
        depthwise_
            ? groups_
            : even_block_size(outputs_, std::min(max_nc(), ceil_div(outputs_, wanted)), panel);
    const int64_t per_group = ceil_div(outputs_, width);
    const int64_t shares = depthwise_ ? 1 : groups_ * per_group;
    const int64_t products =
        dy_.count * dy_.height * dy_.width * dweight_.count / (parts_ * shares);
    parallel_for(parts_ * shares, grain_for_products(products), [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t group = task % shares / per_group;
        const int64_t column = task % per_group * width;
        sum_part(task / shares, group, column, std::min(width, outputs_ - column));
      }
    });
    parallel_for(ceil_div(rows_, kWrittenRows), grain_for(kWrittenRows * parts_ * dy_.channels),
                 [&](int64_t begin, int64_t end) {
                   const Buffer<T> totals(kWrittenRows * dy_.channels);
                   for (int64_t i = begin; i < end; ++i)
                     write_rows(i * kWrittenRows, totals.data());
                 });
  }

 private:
  void sum_part(int64_t part, int64_t group, int64_t column, int64_t columns) const {
    const Buffer<T> scratch(patches_.scratch_size());
    const Buffer<const T*> pointers(patches_.most_pixels());
    const Buffer<T> packed(Panels<T>::packed_size(patches_.most_pixels(), columns));
    const Buffer<const T*> a_rows(rows_);
    const Buffer<T*> c_rows(rows_);
    std::vector<Segment> segments;

    T* sums = &sums_[part * dweight_.count];
    // The sums are laid out as [input, tap][output], the transpose of a contiguous weight.
    for (int64_t row = 0; row < rows_; ++row)
      c_rows[row] = sums + (row % inputs_ * std::ssize(taps_) + row / inputs_) * dy_.channels;
    if (depthwise_) std::fill_n(sums, dweight_.count, T(0));

    const int64_t first = patches_.bands() * part / parts_;
    for (int64_t index = first; index < patches_.bands() * (part + 1) / parts_; ++index) {
      const Band band = patches_.band(index);
      const std::span<const T*> pixels = patches_.locate(
          band, {group * inputs_, depthwise_ ? groups_ : inputs_}, scratch.data(), pointers.data());
      const T* dy = dy_.pixel(band.image, band.row, 0);
      if (depthwise_) {
        routines<T>().add_depthwise_weight_grad({pixels, taps_, groups_}, dy, sums);
        continue;
      }

      // Compared with the forward pass, A is transposed: a row is one tap of one input channel, and
      // a segment is one row of pixels.
      const T** a_row = a_rows.data();
      for (const Segment& tap : taps_) {
        for (int64_t c = 0; c < inputs_; ++c)
          *a_row++ = pixels[0] + tap.offset + group * inputs_ + c;
      }
      segments.clear();
      for (std::size_t i = 0; i < pixels.size(); i += dy_.width)
        segments.push_back({pixels[i] - pixels[0], dy_.width});

      const int64_t channel = group * outputs_ + column;
      const Panels<T> b =
          panels_of({dy + channel, dy_.channels, 1}, std::ssize(pixels), columns, packed.data());
      const int64_t step = across_.source_step * x_.channels;
      BlockProduct<T>{.a = {.rows = {a_rows.data(), a_row}, .segments = segments, .step = step},
                      .b = b,
                      .c = {.rows = c_rows.data(), .first_column = channel, .columns = columns},
                      .accumulate = index > first}
          .run();
    }
  }

  // dy is read in place if its rows are at most two panels wide, as packing would then gain
  // nothing.
  Panels<T> panels_of(const Matrix<T>& dy, int64_t pixels, int64_t columns, T* scratch) const {
    if (columns % routines<T>().lanes == 0 && dy.row_stride <= 2 * routines<T>().nr) {
      return Panels<T>::in_place(dy);
    }
    const auto panels = Panels<T>::packed(scratch, pixels, columns);
    panels.pack(dy, pixels, columns);
    return panels;
  }

  /// Adds up the parts for some rows of sums, and stores them in the weight's layout.
  void write_rows(int64_t first, T* scratch) const {
    const int64_t count = std::min(kWrittenRows, rows_ - first);
    const T* totals = &sums_[first * dy_.channels];
    if (parts_ > 1) {
      routines<T>().sum_columns(scratch, totals, dweight_.count, parts_, count * dy_.channels);
      totals = scratch;
    }
    if (dweight_.contiguous) {
      routines<T>().transpose(dweight_.as<T>() + first, rows_, totals, dy_.channels, count,
                              dy_.channels);
      return;
    }
    const Sizes strides = dweight_.strides;
    const int64_t taps_across = std::ssize(across_.taps);
    for (int64_t row = first; row < first + count; ++row, totals += dy_.channels) {
      const int64_t tap = row % std::ssize(taps_);
      T* to = dweight_.as<T>() + row / std::ssize(taps_) * strides[1] +
              tap / taps_across * strides[2] + tap % taps_across * strides[3];
      for (int64_t c = 0; c < dy_.channels; ++c) to[c * strides[0]] = totals[c];
    }
  }

  const View& dweight_;
  Images<T> x_;
  Images<T> dy_;
  Axis down_;
  Axis across_;
  int64_t groups_;
  /// The input and output channels of one group.
  int64_t inputs_;
  int64_t outputs_;
  /// Whether each group has one input and one output channel, which takes the direct kernel.
  bool depthwise_;
  /// Each band of its pixels is one KC block.
  Patches<T> patches_;
  std::vector<Segment> taps_;
  /// The GEMM's M, which is taps × inputs.
  int64_t rows_;
  int64_t parts_;
  Buffer<T> sums_;
};

}  // namespace

void conv_weight_grad(const kernel::Conv& conv, const Operands& operands) {
  visit_float(operands.out().dtype, [&]<class T>(T) { WeightGradient<T>(conv, operands).run(); });
}

}  // namespace wick::cpu
