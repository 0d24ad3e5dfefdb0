// Winograd F(2×2, 3×3) convolution, for the forward pass and the input's gradient. winograd.hpp
// explains the method. A task takes a block of tiles through three steps:
//
//   1. Transform each tile's 4 × 4 input patch into 16 planes.
//   2. In each plane, multiply [tiles, inputs] by the transformed weights, [inputs, outputs].
//   3. Transform each tile's 16 sums back into 2 × 2 outputs, and run the epilogue.
//
// Steps 2 and 3 repeat for each block of `kChannels` = 64 output channels. The operands are
// y <- x, weight, bias?, residual?, scale? in the forward pass, and dx <- dy, weight in the other.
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
/// The most tiles in one task. One plane of their sums, 66 × 64 floats, then takes about 16 KB, as
/// one plane of weights does. Each step of a task thus works on pieces of half a 32 KB L1.
constexpr int64_t kMostTiles = 11 * kMR;
/// Up to this many tiles, weights that have no cached pack are transformed by each task, one block
/// at a time, and used while that block is in the cache. So few tasks would not repay writing all
/// the transformed weights to memory first, and reading them back.
constexpr int64_t kFewTiles = 2 * kMostTiles;
/// The pack cache keys a weight's layouts by a tag. conv.cpp tags its layout with the number of
/// groups, which is at least 1, so 0 is free for Winograd's.
constexpr int64_t kLayoutTag = 0;

class WinogradConv {
 public:
  WinogradConv(const Conv& conv, const kernel::Operands& operands)
      : forward_(conv.pass == Conv::Pass::Forward),
        weight_(operands.in(1)),
        filters_(conv, weight_, /*group=*/0),
        source_(operands.in(0)),
        result_(operands.out()),
        epilogue_(operands, conv.activation, result_.channels),
        margins_{margin(conv.windows[0]), margin(conv.windows[1])},
        tiles_(TileCursor::tiles_of(result_)),
        block_inputs_(even_block_size(source_.channels, kChannels, /*unit=*/kGatheredInputs)),
        input_blocks_(ceil_div(source_.channels, block_inputs_)),
        output_blocks_(ceil_div(result_.channels, kChannels)),
        weight_plane_stride_(plane_stride_for(
            Panels<float>::packed_size(block_inputs_, std::min(kChannels, result_.channels)))),
        zeros_(source_.channels) {}

  /// Returns false if a result is too large to trust: see `winograd_correlate`.
  bool run() {
    const int64_t bytes =
        output_blocks_ * input_blocks_ * kPlanes * weight_plane_stride_ * sizeof(float);
    const auto fill = [&](std::byte* memory) { transform_all(reinterpret_cast<float*>(memory)); };
    if (forward_) pack_ = cached_pack(weight_, {kLayoutTag}, bytes, fill);
    if (!pack_ && tiles_ > kFewTiles) {
      pack_ = std::make_shared<const Buffer<std::byte>>(bytes);
      fill(pack_->data());
    }
    // If the weights are a single block, they stay in L2, and small tasks keep the tiles there too.
    const int64_t most = pack_ && output_blocks_ * input_blocks_ == 1 ? 4 * kMR : kMostTiles;
    const int64_t threads = available_threads();
    const int64_t tiles_per_thread = ceil_div(tiles_, ceil_div(threads, output_blocks_));
    const int64_t block = even_block_size(tiles_, std::min(most, tiles_per_thread), /*unit=*/kMR);
    const int64_t blocks = ceil_div(tiles_, block);
    // Four blocks of tiles for each thread balance the load well enough. With fewer, each block's
    // output channels are also split into shares, as few as make the number of tasks a multiple of
    // the number of threads. Each share costs another transform of the block's patches.
    const int64_t shares =
        blocks >= 4 * threads ? 1 : std::min(output_blocks_, threads / std::gcd(blocks, threads));
    std::atomic<bool> all_in_range = true;
    parallel_for(blocks * shares, /*grain=*/1, [&](int64_t begin, int64_t end) {
      const Workspace workspace(*this, block);
      for (int64_t task = begin; task < end; ++task) {
        const int64_t first = task % blocks * block;
        const int64_t count = std::min(block, tiles_ - first);
        const int64_t share = task / blocks;
        transform_patches(workspace, first, count);
        for (int64_t i = output_blocks_ * share / shares; i < output_blocks_ * (share + 1) / shares;
             ++i) {
          multiply(workspace, first, count, i);
          if (!write_results(workspace, first, count, i)) all_in_range = false;
        }
      }
    });
    return all_in_range;
  }

 private:
  /// One thread's buffers, each of 16 planes.
  struct Workspace {
    Workspace(const WinogradConv& c, int64_t tiles)
        : patch_stride(round_up(c.source_.channels, routines<float>().lanes)),
          patch_plane_stride(plane_stride_for(tiles * patch_stride)),
          sum_plane_stride(plane_stride_for(tiles * kChannels)),
          patches(kPlanes * patch_plane_stride),
          sums(kPlanes * sum_plane_stride),
          weights(c.pack_ ? 0 : kPlanes * c.weight_plane_stride_) {}

    /// The floats from one tile to the next, within a plane of `patches`.
    int64_t patch_stride;
    /// The floats from one plane to the next, in `patches` and in `sums`.
    int64_t patch_plane_stride;
    int64_t sum_plane_stride;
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
    parallel_for(output_blocks_ * input_blocks_, /*grain=*/1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        transform_weights(weights + i * kPlanes * weight_plane_stride_, i / input_blocks_,
                          i % input_blocks_);
    });
  }

  /// Transforms one block of weights. It first gathers the taps of `kGatheredInputs` input channels
  /// at a time, so that the output channels are contiguous for the vector routine. The input's
  /// gradient reads the taps backwards, which flips the filter.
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
          target().winograd.from_filter(to, weight_plane_stride_, from,
                                        forward_ ? kChannels : -kChannels,
                                        std::min(width, columns - column));
        }
      }
    }
  }

  void transform_patches(const Workspace& workspace, int64_t first, int64_t count) {
    const auto from_patch = target().winograd.from_patch;
    TileCursor tile(result_, first);
    for (int64_t i = 0; i < count; ++i, tile.advance()) {
      from_patch(&workspace.patches[i * workspace.patch_stride], workspace.patch_plane_stride,
                 tile.square<4>(source_, margins_, /*channel=*/0, zeros_.data()).data(),
                 source_.channels);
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
    const int64_t plane_bytes = weight_plane_stride_ * sizeof(float);
    // A single block of weights stays in L2 from one task to the next.
    const bool weights_stay = output_blocks_ * input_blocks_ == 1;
    const TileCursor next(result_, first + tiles);
    for (int64_t input_block = 0; input_block < input_blocks_; ++input_block) {
      float* weights = workspace.weights.data();
      if (pack_) {
        weights = reinterpret_cast<float*>(pack_->data()) +
                  (output_block * input_blocks_ + input_block) * kPlanes * weight_plane_stride_;
      } else {
        transform_weights(weights, output_block, input_block);
      }
      const auto to_prefetch = [&](int64_t plane) {
        // If the weights need no prefetch, fetch the pixels of the next task.
        if (weights_stay) return next.prefetch_pixels(source_, result_, tiles, plane);
        // If they are packed, fetch the next plane of the pack.
        if (pack_) return Prefetch::range(weights, plane_bytes, plane_bytes);
        // Otherwise fetch the untransformed weights of the next block.
        const int64_t input = (input_block + 1) % input_blocks_ * block_inputs_;
        const int64_t output = (output_block + (input_block + 1) / input_blocks_) * kChannels;
        return prefetch_filters(weight_, forward_ ? output : input, forward_ ? input : output,
                                plane);
      };
      for (int64_t plane = 0; plane < kPlanes; ++plane, weights += weight_plane_stride_) {
        // The row pointers are those of plane 0. The segment's offset moves A's rows to this plane,
        // and `first_column` does the same for C's.
        const Segment segment{
            .offset = plane * workspace.patch_plane_stride + input_block * block_inputs_,
            .length = inputs_in(input_block)};
        BlockProduct<float>{
            .a = {.rows = std::span(a_rows).first(tiles), .segments = {&segment, 1}},
            .b = Panels<float>::packed(weights, segment.length, columns),
            .c = {.rows = c_rows.data(),
                  .first_column = plane * workspace.sum_plane_stride,
                  .columns = columns},
            .accumulate = input_block > 0,
            .prefetch = {.next = to_prefetch(plane)}}
            .run();
      }
    }
  }

  /// Returns false, and stops, at a result that is not finite or reaches 2^64.
  [[nodiscard]] bool write_results(const Workspace& workspace, int64_t first, int64_t count,
                                   int64_t output_block) const {
    // At an odd height or width, the outputs of a tile that lie outside the image are written here.
    std::array<float, kChannels> beyond_the_edge;
    const int64_t channel = output_block * kChannels;
    const int64_t columns = columns_in(output_block);
    // The transform adds the bias, unless a scale must come first. The epilogue then adds it.
    const float* bias =
        epilogue_.early_bias() != nullptr ? epilogue_.early_bias() + channel : nullptr;
    const auto to_results = target().winograd.to_results;
    TileCursor tile(result_, first);
    for (int64_t i = 0; i < count; ++i, tile.advance()) {
      const auto pixels = tile.square<2>(result_, /*margins=*/{}, channel, beyond_the_edge.data());
      if (!to_results(pixels.data(), &workspace.sums[i * kChannels], workspace.sum_plane_stride,
                      bias, columns))
        return false;
      const int64_t side_by_side = std::min<int64_t>(2, result_.width - tile.column);
      epilogue_(pixels[0], side_by_side, columns);
      if (tile.row + 1 < result_.height) epilogue_(pixels[2], side_by_side, columns);
    }
    return true;
  }

  /// False for the input's gradient, where the source is dy and the result is dx.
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
  /// The floats from one plane of transformed weights to the next.
  int64_t weight_plane_stride_;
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
  // A result that is one pixel high or wide would discard half of each 2 × 2 tile, and with it
  // nearly all of the saving.
  return weight.dtype == DType::Float32 && conv.groups == 1 &&
         std::ranges::all_of(conv.windows, is_plain) &&
         std::min(weight.sizes[0], weight.sizes[1]) >= kFewestChannels &&
         std::min(results.sizes[2], results.sizes[3]) > 1;
}

bool winograd_correlate(const Conv& conv, const kernel::Operands& operands) {
  return WinogradConv(conv, operands).run();
}

}  // namespace wick::cpu
