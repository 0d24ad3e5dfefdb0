// 3 × 3 convolution by Winograd's F(2×2, 3×3). Each 2 × 2 tile of outputs takes 16 multiplications
// for each pair of channels, where the direct sum takes 36. Its rounding error is about that of the
// direct sum. F(4×4, 3×3) is not used because its error is ten times as large.
//
// The transforms turn a 4 × 4 input patch, or a 3 × 3 filter, into 16 values. A plane holds one of
// those 16 for every tile and channel, so the convolution becomes one GEMM for each plane.
#pragma once

#include <array>

#include "cpu/allocator.hpp"
#include "cpu/gemm/prefetch.hpp"
#include "cpu/images.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

/// Whether a convolution takes this path. The answer never depends on the data or the threads.
bool suits_winograd(const kernel::Conv& conv, const kernel::Operands& operands);

/// These return false if a result is not finite or reaches 2^64, and the caller must then redo the
/// whole convolution directly. The transforms subtract neighbouring pixels, so an infinity gives
/// NaN, and a huge pixel swamps its neighbours even where its weight is zero.
[[nodiscard]] bool winograd_correlate(const kernel::Conv& conv, const kernel::Operands& operands);
[[nodiscard]] bool winograd_weight_grad(const kernel::Conv& conv, const kernel::Operands& operands);

namespace winograd {

constexpr int64_t kPlanes = 16;
constexpr int64_t kTaps = 9;
/// The input or output channels in one block. One plane of a block of weights is then 64 × 64
/// floats, or 16 KB, which fits in L1.
constexpr int64_t kChannels = 64;

/// The stride between planes of `elements` floats. It is rounded up to an odd number of cache
/// lines, of 16 floats each, so that the 16 planes map to different cache sets.
constexpr int64_t plane_stride_for(int64_t elements) {
  return 16 * (ceil_div(elements, 16) / 2 * 2 + 1);
}

/// What to prefetch during one plane's GEMM: a sixteenth of the block of untransformed weights that
/// starts at `filter` and `channel`.
inline Prefetch prefetch_filters(const kernel::View& weight, int64_t filter, int64_t channel,
                                 int64_t plane) {
  if (!weight.contiguous) return {};
  const int64_t stride = weight.strides[0] * sizeof(float);
  const std::uintptr_t start =
      reinterpret_cast<std::uintptr_t>(weight.data) + filter * stride +
      (channel * kPlanes + kChannels * plane) * kTaps * sizeof(float) / kPlanes;
  return Prefetch::strided(start, kChannels, stride);
}

/// Steps through the 2 × 2 output tiles of a batch, in row-major order.
struct TileCursor {
  TileCursor(const Images<float>& results, int64_t tile)
      : across(ceil_div(results.width, 2)),
        down(ceil_div(results.height, 2)),
        image(tile / (across * down)),
        row(tile / across % down * 2),
        column(tile % across * 2) {}

  static int64_t tiles_of(const Images<float>& results) {
    return results.count * ceil_div(results.height, 2) * ceil_div(results.width, 2);
  }

  void advance() {
    column += 2;
    if (column < 2 * across) return;
    column = 0;
    row += 2;
    if (row < 2 * down) return;
    row = 0;
    ++image;
  }

  /// The addresses of a square of pixels, at `channel`, whose corner is `margins` above and left of
  /// the tile. Pixels beyond the image's edges get the address `outside`.
  template <int64_t Side, class Pixel>
  [[nodiscard]] std::array<Pixel*, Side * Side> square(const Images<float>& images,
                                                       std::array<int64_t, 2> margins,
                                                       int64_t channel, Pixel* outside) const {
    const int64_t top = row - margins[0];
    const int64_t left = column - margins[1];
    const int64_t corner =
        ((image * images.height + top) * images.width + left) * images.channels + channel;
    std::array<Pixel*, Side * Side> pixels;
#pragma GCC unroll 4
    for (int64_t i = 0; i < Side; ++i) {
      const bool has_row = top + i >= 0 && top + i < images.height;
#pragma GCC unroll 4
      for (int64_t j = 0; j < Side; ++j) {
        const bool inside = has_row && left + j >= 0 && left + j < images.width;
        pixels[i * Side + j] =
            inside ? images.data + (corner + (i * images.width + j) * images.channels) : outside;
      }
    }
    return pixels;
  }

  /// What to prefetch during one plane's GEMM: a sixteenth of the new pixels that the next `tiles`
  /// tiles touch, in each of two batches. Those pixels are only roughly one range of memory, so the
  /// range starts three rows down.
  [[nodiscard]] Prefetch prefetch_pixels(const Images<float>& first, const Images<float>& second,
                                         int64_t tiles, int64_t plane) const {
    const int64_t pixels = ceil_div(4 * tiles, kPlanes);
    const auto start = [&](const Images<float>& images) {
      const int64_t pixel =
          (image * images.height + row + 3) * images.width + 2 * column + plane * pixels;
      return reinterpret_cast<std::uintptr_t>(images.data) +
             pixel * images.channels * sizeof(float);
    };
    const int64_t channels = std::max(first.channels, second.channels);
    return {.first = start(first),
            .second = start(second),
            .bytes = pixels * channels * int64_t{sizeof(float)}};
  }

  /// The tiles across and down one image.
  int64_t across;
  int64_t down;
  int64_t image;
  /// The position of the tile's top left output.
  int64_t row;
  int64_t column;
};

}  // namespace winograd
}  // namespace wick::cpu
