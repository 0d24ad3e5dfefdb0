// Winograd F(2×2, 3×3) convolution, for the forward pass and the input's gradient. winograd.hpp
// explains the method. A task takes a block of tiles through three steps:
//
//   1. Transform each tile's 4 × 4 input patch into 16 planes.
//   2. In each plane, multiply [tiles, inputs] by the transformed weights, [inputs, outputs].
//   3. Transform each tile's 16 sums back into 2 × 2 outputs, and run the epilogue.
//
// Steps 2 and 3 repeat for each block of 64 output channels.
#include "cpu/winograd.hpp"

#include <atomic>
#include <numeric>
#include <vector>

#include "cpu/epilogue.hpp"
#include "cpu/filters.hpp"
#include "cpu/gemm/block_product.hpp"
#include "cpu/gemm/block_sizes.hpp"
#include "cpu/pack_cache.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {
namespace {

using kernel::Conv;
using namespace winograd;

/// With fewer channels than this, the transforms cost as much as the saved multiplications.
constexpr int64_t kFewestChannels = 16;
/// The most tiles in one task. One plane of their sums then takes about 16 KB, as one of weights
/// does.
constexpr int64_t kMostTiles = 11 * kMR;
/// Up to this many tiles, each task transforms uncached weights as it needs them. A transformed
/// copy of the whole weight would only go out to memory and come back.
constexpr int64_t kFewTiles = 2 * kMostTiles;
/// Tells Winograd's packs from those of conv.cpp, whose tag is the number of groups.
constexpr int64_t kLayoutTag = 0;

class WinogradConv {
 public:
  WinogradConv(const Conv& conv, const kernel::Operands& operands)
      : forward_(conv.pass == Conv::Pass::Forward),
        weight_(operands.in(1)),
        filters_(conv, weight_, 0),
        source_(operands.in(0)),
        result_(operands.out()),
        epilogue_(operands, conv.activation, result_.channels),
        margins_{margin(conv.windows[0]), margin(conv.windows[1])},
        tiles_(TileCursor::tiles_of(result_)),
        block_inputs_(even_block_size(source_.channels, kChannels, kGatheredInputs)),
        input_blocks_(ceil_div(source_.channels, block_inputs_)),
        output_blocks_(ceil_div(result_.channels, kChannels)),
        weight_plane_(plane_size(
            Panels<float>::packed_size(block_inputs_, std::min(kChannels, result_.channels)))),
        zeros_(source_.channels) {}

  bool run() {
    const int64_t bytes = output_blocks_ * input_blocks_ * kPlanes * weight_plane_ * sizeof(float);
    const auto fill = [&](std::byte* memory) { transform_all(reinterpret_cast<float*>(memory)); };
    if (forward_) pack_ = cached_pack(weight_, {kLayoutTag}, bytes, fill);
    if (!pack_ && tiles_ > kFewTiles) {
      pack_ = std::make_shared<const Buffer<std::byte>>(bytes);
      fill(pack_->data());
    }
    // If the weights are a single block, they stay in L2, and small tasks keep the tiles there too.
    const int64_t most = pack_ && output_blocks_ * input_blocks_ == 1 ? 4 * kMR : kMostTiles;
    const int64_t threads = available_threads();
    const int64_t for_each_thread = ceil_div(tiles_, ceil_div(threads, output_blocks_));
    const int64_t block = even_block_size(tiles_, std::min(most, for_each_thread), kMR);
    const int64_t blocks = ceil_div(tiles_, block);
    const int64_t shares =
        blocks >= 4 * threads ? 1 : std::min(output_blocks_, threads / std::gcd(blocks, threads));
    std::atomic<bool> in_range = true;
    parallel_for(blocks * shares, 1, [&](int64_t begin, int64_t end) {
      const Workspace workspace(*this, block);
      for (int64_t task = begin; task < end; ++task) {
        const int64_t first = task % blocks * block;
        const int64_t count = std::min(block, tiles_ - first);
        const int64_t share = task / blocks;
        transform_patches(workspace, first, count);
        for (int64_t i = output_blocks_ * share / shares; i < output_blocks_ * (share + 1) / shares;
             ++i) {
          multiply(workspace, first, count, i);
          if (!write_results(workspace, first, count, i)) in_range = false;
        }
      }
    });
    return in_range;
  }

 private:
  /// One thread's buffers, each of 16 planes.
  struct Workspace {
    Workspace(const WinogradConv& c, int64_t tiles)
        : patch_stride(round_up(c.source_.channels, routines<float>().lanes)),
          patch_plane(plane_size(tiles * patch_stride)),
          sum_plane(plane_size(tiles * kChannels)),
          patches(kPlanes * patch_plane),
          sums(kPlanes * sum_plane),
          weights(c.pack_ ? 0 : kPlanes * c.weight_plane_) {}

    int64_t patch_stride;
    int64_t patch_plane;
    int64_t sum_plane;
    Buffer<float> patches;
    Buffer<float> sums;
    Buffer<float> weights;
  };

  /// The padding to apply. The input's gradient uses the flipped filter, so its padding is
  /// mirrored.
  [[nodiscard]] int64_t margin(const kernel::Window& window) const {
    return forward_ ? window.padding : 2 - window.padding;
  }
  [[nodiscard]] int64_t columns_in(int64_t block) const {
    return std::min(kChannels, result_.channels - block * kChannels);
  }
  [[nodiscard]] int64_t inputs_in(int64_t block) const {
    return std::min(block_inputs_, source_.channels - block * block_inputs_);
  }

  void transform_all(float* weights) const {
    parallel_for(output_blocks_ * input_blocks_, 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        transform_weights(weights + i * kPlanes * weight_plane_, i / input_blocks_,
                          i % input_blocks_);
    });
  }

  void transform_weights(float* planes, int64_t output_block, int64_t input_block) const {
    alignas(64) std::array<float, kGatheredInputs * kTaps * kChannels> taps;
    const int64_t columns = columns_in(output_block);
    const int64_t inputs = inputs_in(input_block);
    const int64_t width = routines<float>().nr;
    const auto panels = Panels<float>::packed(planes, inputs, columns);
    for (int64_t first = 0; first < inputs; first += kGatheredInputs) {
      const int64_t count = std::min(kGatheredInputs, inputs - first);
      filters_.gather({taps.data(), kChannels, width}, input_block * block_inputs_ + first, count,
                      output_block * kChannels, columns);
      for (int64_t column = 0; column < columns; column += width) {
        float* to = panels.at(first, column).data;
        for (int64_t i = 0; i < count; ++i, to += panels.row_stride) {
          const float* from = &taps[(i * kTaps + (forward_ ? 0 : kTaps - 1)) * kChannels + column];
          target().winograd.from_filter(to, weight_plane_, from, forward_ ? kChannels : -kChannels,
                                        std::min(width, columns - column));
        }
      }
    }
  }

  void transform_patches(const Workspace& workspace, int64_t first, int64_t count) {
    const auto from_patch = target().winograd.from_patch;
    TileCursor tile(result_, first);
    for (int64_t i = 0; i < count; ++i, tile.advance()) {
      from_patch(&workspace.patches[i * workspace.patch_stride], workspace.patch_plane,
                 tile.square<4>(source_, margins_, 0, zeros_.data()).data(), source_.channels);
    }
  }

  void multiply(const Workspace& workspace, int64_t first, int64_t tiles,
                int64_t output_block) const {
    std::array<const float*, kMostTiles> a_rows;
    std::array<float*, kMostTiles> c_rows;
    for (int64_t i = 0; i < tiles; ++i) {
      a_rows[i] = &workspace.patches[i * workspace.patch_stride];
      c_rows[i] = &workspace.sums[i * kChannels];
    }
    const int64_t columns = columns_in(output_block);
    const int64_t plane_bytes = weight_plane_ * sizeof(float);
    const bool weights_stay = output_blocks_ * input_blocks_ == 1;
    const TileCursor next(result_, first + tiles);
    for (int64_t input_block = 0; input_block < input_blocks_; ++input_block) {
      float* weights = workspace.weights.data();
      if (pack_) {
        weights = reinterpret_cast<float*>(pack_->data()) +
                  (output_block * input_blocks_ + input_block) * kPlanes * weight_plane_;
      } else {
        transform_weights(weights, output_block, input_block);
      }
      const auto to_prefetch = [&](int64_t plane) {
        if (weights_stay) return next.prefetch_pixels(source_, result_, tiles, plane);
        if (pack_) return Prefetch::range(weights, plane_bytes, plane_bytes);
        const int64_t input = (input_block + 1) % input_blocks_ * block_inputs_;
        const int64_t output = (output_block + (input_block + 1) / input_blocks_) * kChannels;
        return prefetch_filters(weight_, forward_ ? output : input, forward_ ? input : output,
                                plane);
      };
      for (int64_t plane = 0; plane < kPlanes; ++plane, weights += weight_plane_) {
        const Segment segment{plane * workspace.patch_plane + input_block * block_inputs_,
                              inputs_in(input_block)};
        BlockProduct<float>{
            .a = {.rows = std::span(a_rows).first(tiles), .segments = {&segment, 1}},
            .b = Panels<float>::packed(weights, segment.length, columns),
            .c = {.rows = c_rows.data(),
                  .first_column = plane * workspace.sum_plane,
                  .columns = columns},
            .accumulate = input_block > 0,
            .prefetch = {.next = to_prefetch(plane)}}
            .run();
      }
    }
  }

  [[nodiscard]] bool write_results(const Workspace& workspace, int64_t first, int64_t count,
                                   int64_t output_block) const {
    std::array<float, kChannels> beyond_the_edge;
    const int64_t channel = output_block * kChannels;
    const int64_t columns = columns_in(output_block);
    const float* bias =
        epilogue_.early_bias() != nullptr ? epilogue_.early_bias() + channel : nullptr;
    const auto to_results = target().winograd.to_results;
    TileCursor tile(result_, first);
    for (int64_t i = 0; i < count; ++i, tile.advance()) {
      const auto pixels = tile.square<2>(result_, {}, channel, beyond_the_edge.data());
      if (!to_results(pixels.data(), &workspace.sums[i * kChannels], workspace.sum_plane, bias,
                      columns))
        return false;
      const int64_t side_by_side = std::min<int64_t>(2, result_.width - tile.column);
      epilogue_(pixels[0], side_by_side, columns);
      if (tile.row + 1 < result_.height) epilogue_(pixels[2], side_by_side, columns);
    }
    return true;
  }

  bool forward_;
  const kernel::View& weight_;
  Filters<float> filters_;
  Images<float> source_;
  Images<float> result_;
  Epilogue<float> epilogue_;
  std::array<int64_t, 2> margins_;
  int64_t tiles_;
  /// The input channels in one block of weights, and the number of blocks along each dimension.
  int64_t block_inputs_;
  int64_t input_blocks_;
  int64_t output_blocks_;
  int64_t weight_plane_;
  /// Stands in for the pixels of the padding.
  std::vector<float> zeros_;
  Pack pack_;
};

}  // namespace

bool suits_winograd(const Conv& conv, const kernel::Operands& operands) {
  const kernel::View& weight =
      conv.pass == Conv::Pass::WeightGrad ? operands.out() : operands.in(1);
  const kernel::View& results =
      conv.pass == Conv::Pass::WeightGrad ? operands.in(1) : operands.out();
  const auto is_plain = [](const kernel::Window& window) {
    return window.size == 3 && window.stride == 1 && window.dilation == 1;
  };
  return weight.dtype == DType::Float32 && conv.groups == 1 &&
         std::ranges::all_of(conv.windows, is_plain) &&
         std::min(weight.sizes[0], weight.sizes[1]) >= kFewestChannels &&
         std::min(results.sizes[2], results.sizes[3]) > 1;
}

bool winograd_correlate(const Conv& conv, const kernel::Operands& operands) {
  return WinogradConv(conv, operands).run();
}

}  // namespace wick::cpu
