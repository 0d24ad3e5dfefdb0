// 3 x 3 convolutions by Winograd's F(2 x 2, 3 x 3): 16 products for each tile of 2 x 2 results,
// where the plain way takes 36. Its error is about that of the plain way. That of F(4 x 4, 3 x 3)
// is ten times as large.
#pragma once

#include <array>

#include "cpu/allocator.hpp"
#include "cpu/gemm/prefetch.hpp"
#include "cpu/images.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

/// It follows from the weight's shape and the images' sizes alone.
bool suits_winograd(const kernel::Conv& conv, const kernel::Operands& operands);

/// These return false if a result is huge or not finite, and the direct sum must then replace all
/// of them. The transforms subtract neighbouring pixels, so an infinity gives NaN, and a huge pixel
/// swamps the others even under a weight of zero.
[[nodiscard]] bool winograd_correlate(const kernel::Conv& conv, const kernel::Operands& operands);
[[nodiscard]] bool winograd_weight_grad(const kernel::Conv& conv, const kernel::Operands& operands);

namespace winograd {

constexpr int64_t kPlanes = 16;
constexpr int64_t kTaps = 9;
/// The channels that go together. For each plane, a block of the weights then takes 16 KB.
constexpr int64_t kChannels = 64;

/// An odd number of cache lines, so that the planes do not crowd into a few sets of the cache.
constexpr int64_t plane_size(int64_t elements) { return 16 * (ceil_div(elements, 16) / 2 * 2 + 1); }

/// One plane's share of a block of a contiguous weight, which is a run for each of its filters.
inline Prefetch prefetch_filters(const kernel::View& weight, int64_t filter, int64_t channel,
                                 int64_t plane) {
  if (!weight.contiguous) return {};
  const int64_t stride = weight.strides[0] * sizeof(float);
  const std::uintptr_t start =
      reinterpret_cast<std::uintptr_t>(weight.data) + filter * stride +
      (channel * kPlanes + kChannels * plane) * kTaps * sizeof(float) / kPlanes;
  return Prefetch::strided(start, kChannels, stride);
}

/// Steps through the tiles of a batch of results, in row-major order.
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

  /// A square of pixels, from `channel` on, that starts `margins` before the tile. Those beyond
  /// the edges are `outside`.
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

  /// One plane's share of the pixels that `tiles` tiles from here on will be the first to touch, in
  /// two batches of images. That is only roughly a run, so it starts some rows further down.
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

  int64_t across;
  int64_t down;
  int64_t image;
  /// Of the tile's first result.
  int64_t row;
  int64_t column;
};

}  // namespace winograd
}  // namespace wick::cpu
