// Direct depthwise convolution over channels-last images, for the forward pass and the input's
// gradient. Nothing is padded: the outputs are cut into rectangles whose pixels all have the same
// taps inside the image, and each rectangle is computed with just those.
#include "cpu/depthwise.hpp"

#include <algorithm>
#include <vector>

#include "cpu/epilogue.hpp"
#include "cpu/filters.hpp"
#include "cpu/pack_cache.hpp"
#include "cpu/parallel.hpp"
#include "kernel/working_types.hpp"

namespace wick::cpu {
namespace {

/// A task has about this many results, so that its sources stay in L2 from one rectangle to the
/// next.
constexpr int64_t kBandElements = 16384;

/// The outputs from `begin` to before `end` along one axis, and the taps that they have in the
/// image.
struct Stretch {
  int64_t begin;
  int64_t end;
  int64_t first_tap;
  int64_t end_tap;
};

std::vector<Stretch> stretches_of(const Axis& axis, int64_t size) {
  std::vector<Stretch> stretches;
  for (int64_t i = 0; i < axis.count; ++i) {
    const auto taps_before = [&](int64_t position) {
      return std::ranges::lower_bound(axis.taps, position - i * axis.source_step, {},
                                      &Axis::Tap::offset) -
             axis.taps.begin();
    };
    const Stretch own{i, i + 1, taps_before(0), taps_before(size)};
    if (stretches.empty() || stretches.back().first_tap != own.first_tap ||
        stretches.back().end_tap != own.end_tap)
      stretches.push_back(own);
    stretches.back().end = own.end;
  }
  return stretches;
}

template <class T>
class Depthwise {
 public:
  Depthwise(const kernel::Conv& conv, const kernel::Operands& operands, const Axis& down,
            const Axis& across)
      : source_(operands.in(0)),
        result_(operands.out()),
        epilogue_(operands, conv.activation, result_.channels),
        down_(down),
        across_(across),
        rows_(stretches_of(down, source_.height)),
        columns_(stretches_of(across, source_.width)),
        filter_width_(operands.in(1).sizes[3]),
        weights_(packed_weights(conv, operands.in(1))) {}

  void run() const {
    const int64_t row_elements = across_.count * result_.channels;
    const int64_t bands =
        std::min(down_.count, ceil_div(down_.count * row_elements, kBandElements));
    const int64_t most_rows = ceil_div(down_.count, bands);
    const int64_t taps = std::ssize(down_.taps) * std::ssize(across_.taps);
    parallel_for(result_.count * bands, grain_for(most_rows * row_elements * (taps / 4 + 1)),
                 [&](int64_t begin, int64_t end) {
                   Lists lists;
                   for (int64_t task = begin; task < end; ++task) {
                     const int64_t band = task % bands;
                     run_band(lists, task / bands, down_.count * band / bands,
                              down_.count * (band + 1) / bands);
                   }
                 });
  }

 private:
  /// The arguments for one rectangle. A thread keeps them, to reuse their memory.
  struct Lists {
    std::vector<DepthwiseTap> taps;
    std::vector<const T*> sources;
    std::vector<T*> results;
  };

  /// Lays the weights out as [tap][channel].
  static Pack packed_weights(const kernel::Conv& conv, const kernel::View& weight) {
    const int64_t bytes = weight.count * sizeof(T);
    const auto fill = [&](std::byte* memory) {
      const Filters<T> filters(conv, weight, /*group=*/0);
      T* to = reinterpret_cast<T*>(memory);
      for (int64_t tap = 0; tap < filters.taps; ++tap) {
        const T* from = filters.of_tap(tap).data;
        for (int64_t c = 0; c < conv.groups; ++c) *to++ = from[c * weight.strides[0]];
      }
    };
    if (conv.pass == kernel::Conv::Pass::Forward) {
      if (Pack cached = cached_pack(weight, {conv.groups}, bytes, fill)) return cached;
    }
    Pack pack = std::make_shared<const Buffer<std::byte>>(bytes);
    fill(pack->data());
    return pack;
  }

  [[nodiscard]] T* result_at(int64_t image, int64_t row, int64_t column) const {
    return result_.pixel(image, down_.first + row * down_.result_step,
                         across_.first + column * across_.result_step);
  }

  void run_band(Lists& lists, int64_t image, int64_t top, int64_t bottom) const {
    for (Stretch rows : rows_) {
      rows.begin = std::max(rows.begin, top);
      rows.end = std::min(rows.end, bottom);
      if (rows.begin >= rows.end) continue;
      for (const Stretch& columns : columns_) run_rectangle(lists, image, rows, columns);
    }
    epilogue_.after_finish(result_at(image, top, 0), (bottom - top) * across_.count,
                           result_.channels);
  }

  void run_rectangle(Lists& lists, int64_t image, const Stretch& rows,
                     const Stretch& columns) const {
    const int64_t channels = result_.channels;
    const std::span down =
        std::span(down_.taps).subspan(rows.first_tap, rows.end_tap - rows.first_tap);
    const std::span across =
        std::span(across_.taps).subspan(columns.first_tap, columns.end_tap - columns.first_tap);
    lists.taps.clear();
    for (const Axis::Tap& h : down) {
      for (const Axis::Tap& w : across) {
        const int64_t pixels =
            (h.offset - down[0].offset) * source_.width + w.offset - across[0].offset;
        lists.taps.push_back({pixels * channels, (h.index * filter_width_ + w.index) * channels});
      }
    }
    const int64_t width = columns.end - columns.begin;
    lists.sources.resize((rows.end - rows.begin) * width);
    lists.results.resize(lists.sources.size());
    // A pixel's pointer is to its first tap. With no tap, it is never read.
    const int64_t source_step = lists.taps.empty() ? 0 : across_.source_step * channels;
    const int64_t result_step = across_.result_step * channels;
    for (int64_t row = rows.begin, at = 0; row < rows.end; ++row) {
      const T* from = lists.taps.empty()
                          ? source_.data
                          : source_.pixel(image, row * down_.source_step + down[0].offset,
                                          columns.begin * across_.source_step + across[0].offset);
      T* to = result_at(image, row, columns.begin);
      for (int64_t i = 0; i < width; ++i, ++at) {
        lists.sources[at] = from + i * source_step;
        lists.results[at] = to + i * result_step;
      }
    }
    routines<T>().depthwise({.sources = lists.sources,
                             .results = lists.results.data(),
                             .taps = lists.taps,
                             .weights = reinterpret_cast<const T*>(weights_->data()),
                             .bias = epilogue_.early_bias(),
                             .channels = channels,
                             .finish = epilogue_.finish()});
  }

  Images<T> source_;
  Images<T> result_;
  Epilogue<T> epilogue_;
  const Axis& down_;
  const Axis& across_;
  std::vector<Stretch> rows_;
  std::vector<Stretch> columns_;
  int64_t filter_width_;
  Pack weights_;
};

}  // namespace

void depthwise_correlate(const kernel::Conv& conv, const kernel::Operands& operands,
                         const Axis& down, const Axis& across) {
  kernel::visit_float(operands.out().dtype,
                      [&]<class T>(T) { Depthwise<T>(conv, operands, down, across).run(); });
}

}  // namespace wick::cpu
