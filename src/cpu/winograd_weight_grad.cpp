// The gradient of a convolution's weight by Winograd F(2×2, 3×3), which winograd.hpp explains. Both
// x and dy are transformed into 16 planes. In each plane, a GEMM whose K runs over the tiles gives
// the gradient of the transformed weights, and a last transform turns that into 3 × 3 taps.
//
// A task is one block of outputs and inputs, for one part of the tiles (split-K). The parts depend
// only on the shapes and are added in order, so the thread count changes no result.
#include <atomic>

#include "cpu/filters.hpp"
#include "cpu/gemm/block_product.hpp"
#include "cpu/gemm/block_sizes.hpp"
#include "cpu/parallel.hpp"
#include "cpu/winograd.hpp"

namespace wick::cpu {
namespace {

using namespace winograd;

/// The tiles that are transformed at a time, which is the GEMM's KC. One plane then takes 16 KB.
constexpr int64_t kMostTiles = 64;
/// Each part ends with a transform and a buffer to add up, which needs this many tiles to pay off.
constexpr int64_t kFewestTilesOfAPart = 3 * kMostTiles;
/// A fixed number stands in for the thread count, which must not affect the order of additions.
constexpr int64_t kWantedTasks = 64;

class WeightGradient {
 public:
  WeightGradient(const kernel::Conv& conv, const kernel::Operands& operands)
      : result_(operands.out()),
        dweight_(conv, result_, 0),
        x_(operands.in(0)),
        dy_(operands.in(1)),
        margins_{conv.windows[0].padding, conv.windows[1].padding},
        tiles_(TileCursor::tiles_of(dy_)),
        across_(ceil_div(x_.channels, kChannels)),
        blocks_(across_ * ceil_div(dy_.channels, kChannels)),
        parts_(
            std::max<int64_t>(1, std::min(kWantedTasks / blocks_, tiles_ / kFewestTilesOfAPart))),
        stride_(round_up(x_.channels, routines<float>().lanes)),
        part_size_(dy_.channels * kTaps * stride_),
        partials_(parts_ > 1 ? parts_ * part_size_ : 0) {}

  bool run() {
    parallel_for(parts_ * blocks_, 1, [&](int64_t begin, int64_t end) {
      const Workspace workspace;
      for (int64_t task = begin; task < end; ++task) {
        const int64_t output = task % blocks_ / across_ * kChannels;
        const int64_t input = task % across_ * kChannels;
        run_task(workspace, task / blocks_,
                 {output, std::min(kChannels, dy_.channels - output), input,
                  std::min(kChannels, x_.channels - input)});
      }
    });
    if (parts_ == 1 || !in_range_) return in_range_;
    parallel_for(
        dy_.channels, grain_for(parts_ * kTaps * stride_), [&](int64_t begin, int64_t end) {
          const Buffer<float> taps(kTaps * stride_);
          for (int64_t output = begin; output < end; ++output) {
            routines<float>().sum_columns(taps.data(), &partials_[output * kTaps * stride_],
                                          part_size_, parts_, kTaps * stride_);
            write(output, 0, x_.channels, taps.data(), stride_);
          }
        });
    return true;
  }

 private:
  static constexpr int64_t kPlane = plane_stride_for(kMostTiles * kChannels);

  struct Workspace {
    Buffer<float> patches{kPlanes * kPlane};
    Buffer<float> grads{kPlanes * kPlane};
    Buffer<float> sums{kPlanes * kPlane};
  };

  struct Block {
    int64_t output;
    int64_t outputs;
    int64_t input;
    int64_t inputs;
  };

  void run_task(const Workspace& workspace, int64_t part, const Block& block) {
    const int64_t begin = tiles_ * part / parts_;
    const int64_t end = tiles_ * (part + 1) / parts_;
    const int64_t step = even_block_size(end - begin, kMostTiles);
    for (int64_t first = begin; first < end; first += step)
      add_tiles(workspace, block, first, std::min(step, end - first), first > begin);

    alignas(64) std::array<float, kTaps * kChannels> taps;
    const int64_t width = round_up(block.inputs, routines<float>().lanes);
    for (int64_t i = 0; i < block.outputs; ++i) {
      const int64_t output = block.output + i;
      float* to = parts_ == 1
                      ? taps.data()
                      : &partials_[part * part_size_ + output * kTaps * stride_ + block.input];
      if (!target().winograd.to_filter(to, parts_ == 1 ? kChannels : stride_,
                                       &workspace.sums[i * width], kPlane, block.inputs))
        in_range_ = false;
      if (parts_ == 1) write(output, block.input, block.inputs, to, kChannels);
    }
  }

  void add_tiles(const Workspace& workspace, const Block& block, int64_t first, int64_t count,
                 bool adds) {
    const WinogradRoutines& transforms = target().winograd;
    // The GEMM also covers the zero lanes past the last input, so that no sum is left
    // uninitialised.
    const int64_t width = round_up(block.inputs, routines<float>().lanes);
    TileCursor tile(dy_, first);
    for (int64_t i = 0; i < count; ++i, tile.advance()) {
      transforms.from_patch(&workspace.patches[i * width], kPlane,
                            tile.square<4>(x_, margins_, block.input, zeros_.data()).data(),
                            block.inputs);
      transforms.from_results(
          &workspace.grads[i * kChannels], kPlane,
          tile.square<2>(dy_, /*margins=*/{}, block.output, zeros_.data()).data(), block.outputs);
    }
    std::array<const float*, kChannels> a_rows;
    std::array<float*, kChannels> c_rows;
    for (int64_t i = 0; i < block.outputs; ++i) {
      a_rows[i] = &workspace.grads[i];
      c_rows[i] = &workspace.sums[i * width];
    }
    const auto to_prefetch = [&](int64_t plane) {
      if (blocks_ == 1) return tile.prefetch_pixels(x_, dy_, count, plane);
      return parts_ == 1 && !adds ? prefetch_filters(result_, block.output, block.input, plane)
                                  : Prefetch();
    };
    for (int64_t at = 0; at < kPlanes * kPlane; at += kPlane) {
      const Segment segment{at, count};
      BlockProduct<float>{.a = {.rows = std::span(a_rows).first(block.outputs),
                                .segments = {&segment, 1},
                                .step = kChannels},
                          .b = Panels<float>::in_place({&workspace.patches[at], width, 1}),
                          .c = {.rows = c_rows.data(), .first_column = at, .columns = width},
                          .accumulate = adds,
                          .prefetch = {.next = to_prefetch(at / kPlane)}}
          .run();
    }
  }

  /// Stores one output channel's gradient, given as [tap][input], in the weight's layout.
  void write(int64_t output, int64_t input, int64_t inputs, const float* taps,
             int64_t stride) const {
    float* to = dweight_.data + output * dweight_.output_stride + input * dweight_.input_stride;
    if (dweight_.has_runs_of_taps()) {
      routines<float>().transpose(to, dweight_.input_stride, taps, stride, kTaps, inputs);
      return;
    }
    for (int64_t tap = 0; tap < kTaps; ++tap) {
      float* run = to + dweight_.offset_of(tap);
      for (int64_t i = 0; i < inputs; ++i) run[i * dweight_.input_stride] = taps[tap * stride + i];
    }
  }

  const kernel::View& result_;
  Filters<float> dweight_;
  Images<float> x_;
  Images<float> dy_;
  std::array<int64_t, 2> margins_;
  int64_t tiles_;
  /// The number of blocks along the input channels, and in all.
  int64_t across_;
  int64_t blocks_;
  int64_t parts_;
  /// Each part's sums are laid out as [outputs, taps, stride_].
  int64_t stride_;
  int64_t part_size_;
  Buffer<float> partials_;
  std::array<float, kChannels> zeros_{};
  std::atomic<bool> in_range_ = true;
};

}  // namespace

bool winograd_weight_grad(const kernel::Conv& conv, const kernel::Operands& operands) {
  return WeightGradient(conv, operands).run();
}

}  // namespace wick::cpu
