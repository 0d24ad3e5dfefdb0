// 2-d convolution as an implicit GEMM, over channels-last images. The rows of A are the input's
// patches, read in place with no im2col copy (patches.hpp). B is the packed weight, with K =
// taps × input channels, where a tap is one position in the filter. A depthwise convolution goes to
// depthwise.cpp instead, and most 3 × 3 ones go to winograd.cpp.
//
// The input's gradient is a convolution too, of dy with the flipped filter, so it runs here. The
// weight's gradient is in conv_weight_grad.cpp. The operands are y <- x, weight, bias?, residual?,
// scale? in the forward pass, and dx <- dy, weight for the input's gradient.
#include <algorithm>
#include <optional>

#include "cpu/depthwise.hpp"
#include "cpu/epilogue.hpp"
#include "cpu/families.hpp"
#include "cpu/filters.hpp"
#include "cpu/gemm/block_product.hpp"
#include "cpu/gemm/block_sizes.hpp"
#include "cpu/pack_cache.hpp"
#include "cpu/parallel.hpp"
#include "cpu/patches.hpp"
#include "cpu/winograd.hpp"

namespace wick::cpu {
namespace {

using kernel::Conv;

/// The output pixels in one task, which is the GEMM's MC. A band that touches the padding is first
/// copied with its zeros, and this bounds that copy.
constexpr int64_t kBandPixels = 256;

/// The segments of a patch that make up one KC block.
struct KCBlock {
  /// Where the block starts along K.
  int64_t first = 0;
  std::vector<Segment> segments;
};

/// Cuts a patch's `depth` elements into even KC blocks, and merges taps that are adjacent in
/// memory.
std::vector<KCBlock> split_into_kc_blocks(const std::vector<Segment>& taps, int64_t depth) {
  const int64_t size = even_block_size(depth, kMaxKC);
  std::vector<KCBlock> blocks(1);
  int64_t done = 0;
  for (Segment tap : taps) {
    while (tap.length > 0) {
      if (done == blocks.back().first + size) blocks.push_back({done, {}});
      std::vector<Segment>& segments = blocks.back().segments;
      const int64_t length = std::min(tap.length, blocks.back().first + size - done);
      if (!segments.empty() && segments.back().offset + segments.back().length == tap.offset) {
        segments.back().length += length;
      } else {
        segments.push_back({tap.offset, length});
      }
      tap = {tap.offset + length, tap.length - length};
      done += length;
    }
  }
  return blocks;
}

/// Cross-correlates the source with the weight, at the output positions that the two axes describe.
template <class T>
class ImplicitGemm {
 public:
  ImplicitGemm(const Conv& conv, const Operands& operands, const Axis& down, const Axis& across)
      : conv_(conv),
        weight_(operands.in(1)),
        source_(operands.in(0)),
        result_(operands.out()),
        epilogue_(operands, conv.activation, result_.channels),
        bias_(epilogue_.early_bias()),
        down_(down),
        across_(across),
        inputs_(source_.channels / conv.groups),
        outputs_(result_.channels / conv.groups),
        patches_(source_, down, across, band_pixels()),
        taps_(patches_.taps(inputs_)),
        depth_(std::ssize(taps_) * inputs_),
        blocks_(split_into_kc_blocks(taps_, depth_)),
        group_size_(Panels<T>::packed_size(depth_, outputs_)) {}

  void run() const {
    const int64_t bytes = group_size_ * conv_.groups * sizeof(T);
    const auto fill = [&](std::byte* memory) { pack_weights(reinterpret_cast<T*>(memory)); };
    Pack pack = conv_.pass == Conv::Pass::Forward
                    ? cached_pack(weight_, {conv_.groups}, bytes, fill)
                    : nullptr;
    if (!pack) {
      pack = std::make_shared<const Buffer<std::byte>>(bytes);
      fill(pack->data());
    }
    T* weights = reinterpret_cast<T*>(pack->data());

    // With few bands of pixels, as at batch size 1, the output channels are split too, to give each
    // thread about four tasks.
    const int64_t panel = routines<T>().nr;
    const int64_t panels = conv_.groups * ceil_div(outputs_, panel);
    const int64_t shares =
        std::min(panels, ceil_div(4 * int64_t{available_threads()}, patches_.bands()));
    const int64_t products = patches_.most_pixels() * depth_ * result_.channels / shares;
    parallel_for(
        patches_.bands() * shares, grain_for_products(products), [&](int64_t begin, int64_t end) {
          const Buffer<T> scratch(patches_.scratch_size());
          const Buffer<const T*> from(patches_.most_pixels());
          const Buffer<T*> to(patches_.most_pixels());
          for (int64_t task = begin; task < end; ++task) {
            const Band band = patches_.band(task / shares);
            const int64_t first = panels * (task % shares) / shares;
            const int64_t last = panels * (task % shares + 1) / shares;
            // Only the groups of this share's panels are read.
            const int64_t per_group = panels / conv_.groups;
            const Segment channels{first / per_group * inputs_,
                                   (ceil_div(last, per_group) - first / per_group) * inputs_};
            list_results(band, to.data());
            multiply(patches_.locate(band, channels, scratch.data(), from.data()), to.data(),
                     weights, first, last);
          }
        });
  }

 private:
  /// The pixels in a band: `kBandPixels`, or fewer if some threads would otherwise have no task.
  [[nodiscard]] int64_t band_pixels() const {
    const int64_t panels = conv_.groups * ceil_div(outputs_, routines<T>().nr);
    const int64_t pixels = source_.count * down_.count * across_.count;
    return std::min(kBandPixels, ceil_div(pixels, ceil_div(available_threads(), panels)));
  }

  void pack_weights(T* weights) const {
    const int64_t panel = routines<T>().nr;
    const int64_t panels = ceil_div(outputs_, panel);
    // Packing one weight is counted as the work of four elementwise operations.
    parallel_for(conv_.groups * panels, grain_for(4 * depth_ * std::min(panel, outputs_)),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t task = begin; task < end; ++task)
                     pack_panel(weights, task / panels, task % panels * panel);
                 });
  }

  void pack_panel(T* weights, int64_t group, int64_t column) const {
    const Filters<T> filters(conv_, weight_, group);
    const int64_t columns = std::min(routines<T>().nr, outputs_ - column);
    const auto for_each_tap = [&](const auto& visit) {
      for (int64_t tap = 0; const Axis::Tap& h : down_.taps) {
        for (const Axis::Tap& w : across_.taps) visit(tap++, h.index * filters.width + w.index);
      }
    };
    const Panels<T> panel = group_panels(weights, group).at(0, column);
    // If a filter's taps are adjacent in memory, packing one tap at a time would read each cache
    // line many times. So they are gathered together below, unless this pass uses under a quarter
    // of them.
    if (!filters.has_runs_of_taps() || 4 * std::ssize(taps_) < filters.taps) {
      for_each_tap([&](int64_t tap, int64_t index) {
        panel.at(tap * inputs_, 0).pack(filters.of_tap(index).at(0, column), inputs_, columns);
      });
      return;
    }
    const int64_t stride = panel.row_stride;
    const Buffer<T> gathered(kGatheredInputs * filters.taps * stride);
    for (int64_t first = 0; first < inputs_; first += kGatheredInputs) {
      const int64_t count = std::min(kGatheredInputs, inputs_ - first);
      filters.gather({gathered.data(), stride, 0}, first, count, column, columns);
      for_each_tap([&](int64_t tap, int64_t index) {
        routines<T>().pack_rows(panel.at(tap * inputs_ + first, 0).data, stride,
                                &gathered[index * stride], filters.taps * stride, count, columns);
      });
    }
  }

  Panels<T> group_panels(T* weights, int64_t group) const {
    return Panels<T>::packed(weights + group * group_size_, depth_, outputs_);
  }

  /// Lists the address of each output pixel of a band. These are the rows of C.
  void list_results(const Band& band, T** results) const {
    const int64_t step = across_.result_step * result_.channels;
    for (int64_t image = band.image; image < band.image + band.images; ++image) {
      for (int64_t i = band.row; i < band.row + band.rows; ++i) {
        T* start = result_.pixel(image, down_.first + i * down_.result_step, across_.first);
        for (int64_t j = 0; j < across_.count; ++j) *results++ = start + j * step;
      }
    }
  }

  /// Computes the output channels of the panels from `begin` to `end`. Panels are numbered
  /// consecutively across all groups.
  void multiply(std::span<const T*> pixels, T* const* results, T* weights, int64_t begin,
                int64_t end) const {
    const int64_t panel = routines<T>().nr;
    const int64_t per_group = ceil_div(outputs_, panel);
    int64_t pointed_at = 0;
    while (begin < end) {
      const int64_t group = begin / per_group;
      const int64_t column = begin % per_group * panel;
      const int64_t columns = std::min({max_nc(), outputs_ - column, (end - begin) * panel});
      if (group != pointed_at) {
        for (const T*& pixel : pixels) pixel += (group - pointed_at) * inputs_;
        pointed_at = group;
      }
      const int64_t channel = group * outputs_ + column;
      for (const KCBlock& block : blocks_) {
        const Panels<T> b = group_panels(weights, group).at(block.first, column);
        BlockProduct<T> product{
            .a = {.rows = pixels, .segments = block.segments},
            .b = b,
            .c = {.rows = results, .first_column = channel, .columns = columns},
            .bias = bias_,
            .accumulate = block.first > 0,
            .finish = &block == &blocks_.back() ? epilogue_.finish() : Finish<T>{}};
        // A 1 × 1 convolution does too little work on each pixel to hide its cache misses, so it
        // prefetches the next band's inputs and outputs.
        if (taps_.size() == 1 && blocks_.size() == 1 && across_.source_step == 1 &&
            columns == result_.channels) {
          // Each stream starts at this band's last pixel, which the next band follows.
          const auto address = [](const T* pixel) {
            return reinterpret_cast<std::uintptr_t>(pixel);
          };
          const int64_t channels = std::min(source_.channels, result_.channels);
          product.prefetch.next = {.first = address(pixels.back()),
                                   .second = address(results[pixels.size() - 1]),
                                   .bytes = std::ssize(pixels) * channels * int64_t{sizeof(T)}};
        }
        product.run();
      }
      epilogue_.after_finish(results[0] + channel, std::ssize(pixels), columns);
      begin += ceil_div(columns, panel);
    }
  }

  const Conv& conv_;
  const View& weight_;
  Images<T> source_;
  Images<T> result_;
  Epilogue<T> epilogue_;
  const T* bias_;
  const Axis& down_;
  const Axis& across_;
  /// The input and output channels of one group.
  int64_t inputs_;
  int64_t outputs_;
  Patches<T> patches_;
  std::vector<Segment> taps_;
  /// The GEMM's K.
  int64_t depth_;
  std::vector<KCBlock> blocks_;
  /// The elements of one group's packed weights.
  int64_t group_size_;
};

}  // namespace

void run(const Conv& conv, const Operands& operands) {
  const auto winograd =
      conv.pass == Conv::Pass::WeightGrad ? winograd_weight_grad : winograd_correlate;
  // Winograd gives up if it meets huge or non-finite values, and the direct sum then takes over.
  if (suits_winograd(conv, operands) && winograd(conv, operands)) return;
  if (conv.pass == Conv::Pass::WeightGrad) {
    conv_weight_grad(conv, operands);
    return;
  }
  const Sizes weight = operands.in(1).sizes;
  const bool is_depthwise = conv.groups > 1 && weight[0] == conv.groups && weight[1] == 1;
  const auto correlate = [&](const Axis& down, const Axis& across) {
    if (is_depthwise) {
      depthwise_correlate(conv, operands, down, across);
      return;
    }
    visit_float(operands.out().dtype,
                [&]<class T>(T) { ImplicitGemm<T>(conv, operands, down, across).run(); });
  };
  const auto& [vertical, horizontal] = conv.windows;
  const int64_t height = operands.out().sizes[2];
  const int64_t width = operands.out().sizes[3];
  if (conv.pass == Conv::Pass::Forward) {
    correlate(Axis::forward(vertical, height), Axis::forward(horizontal, width));
    return;
  }
  // The input's gradient takes one convolution for each phase of the strides: see `Axis::backward`.
  for (int64_t row = 0; row < std::min(vertical.stride, height); ++row) {
    for (int64_t column = 0; column < std::min(horizontal.stride, width); ++column) {
      correlate(Axis::backward(vertical, height, row), Axis::backward(horizontal, width, column));
    }
  }
}

}  // namespace wick::cpu
