// Convolution, and the gradient of its input, which is a convolution too.
#include <algorithm>
#include <optional>

#include "cpu/families.hpp"
#include "cpu/pack_cache.hpp"
#include "cpu/panels.hpp"
#include "cpu/parallel.hpp"
#include "cpu/patches.hpp"

namespace wick::cpu {
namespace {

using kernel::Conv;

constexpr int64_t kBandPixels = 256;

/// Segments whose lengths add up to one block of the depth.
struct DepthBlock {
  int64_t first = 0;
  std::vector<Segment> segments;
};

std::vector<DepthBlock> cut_into_blocks(const std::vector<Segment>& taps, int64_t depth) {
  const int64_t size = even_piece(depth, kDepthBlock);
  std::vector<DepthBlock> blocks(1);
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

/// result = source correlated with the weight, on the positions that two axes give.
template <class T>
class Correlation {
 public:
  Correlation(const Conv& conv, const Operands& operands, const Axis& down, const Axis& across)
      : conv_(conv),
        weight_(operands.in(1)),
        source_(operands.in(0)),
        result_(operands.out()),
        bias_(operands.in(2).as<T>()),
        finish_(operands.out(), operands.in(3), conv.activation),
        down_(down),
        across_(across),
        inputs_(source_.channels / conv.groups),
        outputs_(result_.channels / conv.groups),
        depthwise_(inputs_ == 1 && outputs_ == 1 && conv.groups > 1),
        patches_(source_, down, across, kBandPixels),
        taps_(patches_.taps(inputs_)),
        depth_(std::ssize(taps_) * inputs_),
        blocks_(cut_into_blocks(taps_, depth_)),
        group_size_(depthwise_ ? depth_ : Panels<T>::packed_size(depth_, outputs_)) {}

  void run() const {
    const int64_t bytes = group_size_ * conv_.groups * sizeof(T);
    const auto fill = [&](std::byte* memory) { pack_weights(reinterpret_cast<T*>(memory)); };
    Pack pack = conv_.pass == Conv::Pass::Forward ? kept_pack(weight_, {conv_.groups}, bytes, fill)
                                                  : nullptr;
    if (!pack) {
      pack = std::make_shared<const Buffer<std::byte>>(bytes);
      fill(pack->data());
    }
    T* weights = reinterpret_cast<T*>(pack->data());

    // With few bands, as at batch 1, the threads share out the output channels too.
    const int64_t panel = routines<T>().panel_width;
    const int64_t panels = depthwise_ ? 1 : conv_.groups * ceil_div(outputs_, panel);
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
            const std::span<const T*> pixels = patches_.locate(band, scratch.data(), from.data());
            list_results(band, to.data());
            if (depthwise_) {
              routines<T>().depthwise({pixels, taps_, result_.channels}, weights, bias_, to.data());
              finish_(to[0], result_.channels, std::ssize(pixels), result_.channels);
            } else {
              const int64_t share = task % shares;
              multiply(pixels, to.data(), weights, panels * share / shares,
                       panels * (share + 1) / shares);
            }
          }
        });
  }

 private:
  /// The weights that one tap applies, as [inputs, outputs] of one group.
  [[nodiscard]] Matrix<T> tap_weights(int64_t group, int64_t tap) const {
    const Sizes strides = weight_.strides;
    const int64_t h = down_.taps[tap / across_.taps.size()].index;
    const int64_t w = across_.taps[tap % across_.taps.size()].index;
    const int64_t filter = group * (weight_.sizes[0] / conv_.groups);
    const T* data = weight_.as<T>() + filter * strides[0] + h * strides[2] + w * strides[3];
    if (conv_.pass == Conv::Pass::Forward) return {data, strides[1], strides[0]};
    return {data, strides[0], strides[1]};
  }

  void pack_weights(T* weights) const {
    const int64_t taps = std::ssize(taps_);
    const int64_t panel = routines<T>().panel_width;
    const int64_t panels = ceil_div(outputs_, panel);
    parallel_for(conv_.groups * panels, grain_for(4 * depth_ * std::min(panel, outputs_)),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t task = begin; task < end; ++task) {
                     const int64_t group = task / panels;
                     const int64_t column = task % panels * panel;
                     for (int64_t tap = 0; tap < taps; ++tap) {
                       const Matrix<T> from = tap_weights(group, tap).at(0, column);
                       if (depthwise_) {
                         weights[tap * conv_.groups + group] = *from.data;
                       } else {
                         group_panels(weights, group)
                             .at(tap * inputs_, column)
                             .fill(from, inputs_, std::min(panel, outputs_ - column));
                       }
                     }
                   }
                 });
  }

  Panels<T> group_panels(T* weights, int64_t group) const {
    return Panels<T>::packed(weights + group * group_size_, depth_, outputs_);
  }

  void list_results(const Band& band, T** results) const {
    const int64_t step = across_.result_step * result_.channels;
    for (int64_t image = band.image; image < band.image + band.images; ++image) {
      for (int64_t i = band.row; i < band.row + band.rows; ++i) {
        T* start = result_.pixel(image, down_.first + i * down_.result_step, across_.first);
        for (int64_t j = 0; j < across_.count; ++j) *results++ = start + j * step;
      }
    }
  }

  /// Computes the panels from `begin` to `end`, which are numbered through all groups.
  void multiply(std::span<const T*> pixels, T* const* results, T* weights, int64_t begin,
                int64_t end) const {
    const int64_t panel = routines<T>().panel_width;
    const int64_t per_group = ceil_div(outputs_, panel);
    int64_t pointed_at = 0;
    while (begin < end) {
      const int64_t group = begin / per_group;
      const int64_t column = begin % per_group * panel;
      const int64_t columns = std::min({kColumnBlock, outputs_ - column, (end - begin) * panel});
      if (group != pointed_at) {
        for (const T*& pixel : pixels) pixel += (group - pointed_at) * inputs_;
        pointed_at = group;
      }
      const int64_t channel = group * outputs_ + column;
      for (const DepthBlock& block : blocks_) {
        const Panels<T> b = group_panels(weights, group).at(block.first, column);
        BlockProduct<T>{pixels, block.segments, 1, b, results, channel, columns,
                        bias_,  block.first > 0}
            .run();
      }
      finish_(results[0] + channel, result_.channels, std::ssize(pixels), columns);
      begin += ceil_div(columns, panel);
    }
  }

  const Conv& conv_;
  const View& weight_;
  Images<T> source_;
  Images<T> result_;
  const T* bias_;
  Finisher<T> finish_;
  const Axis& down_;
  const Axis& across_;
  /// The channels of one group.
  int64_t inputs_;
  int64_t outputs_;
  bool depthwise_;
  Patches<T> patches_;
  std::vector<Segment> taps_;
  int64_t depth_;
  std::vector<DepthBlock> blocks_;
  /// The elements of one group's packed weights.
  int64_t group_size_;
};

}  // namespace

void run(const Conv& conv, const Operands& operands) {
  if (conv.pass == Conv::Pass::WeightGrad) {
    conv_weight_grad(conv, operands);
    return;
  }
  const auto correlate = [&](const Axis& down, const Axis& across) {
    visit_float(operands.out().dtype,
                [&]<class T>(T) { Correlation<T>(conv, operands, down, across).run(); });
  };
  const auto& [vertical, horizontal] = conv.windows;
  const int64_t height = operands.out().sizes[2];
  const int64_t width = operands.out().sizes[3];
  if (conv.pass == Conv::Pass::Forward) {
    correlate(Axis::forward(vertical, height), Axis::forward(horizontal, width));
    return;
  }
  for (int64_t row = 0; row < std::min(vertical.stride, height); ++row) {
    for (int64_t column = 0; column < std::min(horizontal.stride, width); ++column) {
      correlate(Axis::backward(vertical, height, row), Axis::backward(horizontal, width, column));
    }
  }
}

}  // namespace wick::cpu
