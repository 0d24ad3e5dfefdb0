#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelPool = KernelTest;

struct Window {
  /// The pixels that lie in the image.
  std::vector<Shape> pixels;
  double divisor;
};

/// Checks a pooling and its gradient. With `takes_max`, the first largest pixel of a window counts.
void check(const Tensor& x, const Tensor& y, bool takes_max,
           const std::function<Window(const Shape&)>& window_at) {
  const Tensor upstream = draw(y.shape(), y.dtype());
  const Array xs(x);
  const Array ups(upstream);
  Array expected(y.shape());
  Array dx(x.shape());
  for_each_index(y.shape(), [&](const Shape& out) {
    Window window = window_at(out);
    if (takes_max && window.pixels.empty()) expected.add(out, -kInf);
    if (takes_max && !window.pixels.empty()) {
      Shape best = window.pixels[0];
      for (const Shape& pixel : window.pixels)
        best = xs[pixel] > xs[best] || std::isnan(xs[pixel]) ? pixel : best;
      window = {{best}, 1};
    }
    for (const Shape& pixel : window.pixels) {
      expected.add(out, xs[pixel] / window.divisor);
      dx.add(pixel, ups[out] / window.divisor);
    }
  });
  require_near(y, expected, 4);
  require_near(grad(y, {x}, {{upstream}})[0], dx, 4);
}

Tensor pick_images() {
  const Tensor x = randint(-20, 20, {pick(1, 2), pick_size(35), pick(5, 9), pick(5, 9)},
                           {.dtype = pick_float_dtype()});
  return scrambled(x.masked_fill(x == 7, kNaN).masked_fill(x < -10, -kInf)).requires_grad_();
}

TEST_F(KernelPool, SlidingWindowsMatchALoop) {
  for_all([] {
    const Tensor x = pick_images();
    const bool takes_max = pick_flag();
    const Shape size{pick(1, 3), pick(1, 3)};
    const Shape stride{pick(1, 3), pick(1, 3)};
    const Shape padding{pick(0, size[0] / 2), pick(0, size[1] / 2)};
    const int64_t dilation = takes_max ? pick(1, 2) : 1;
    const AvgPoolOptions average{stride, padding, pick_flag(), pick_flag(),
                                 pick(0, 3) == 0 ? std::optional<int64_t>(3) : std::nullopt};
    const Tensor y = takes_max ? max_pool2d(x, size, {stride, padding, dilation, average.ceil_mode})
                               : avg_pool2d(x, size, average);
    check(x, y, takes_max, [&](const Shape& out) {
      Window window{{}, 0};
      for_each_index(size, [&](const Shape& tap) {
        const int64_t h = out[2] * stride[0] - padding[0] + tap[0] * dilation;
        const int64_t w = out[3] * stride[1] - padding[1] + tap[1] * dilation;
        const bool inside = h >= 0 && w >= 0 && h < x.size(2) && w < x.size(3);
        if (inside) window.pixels.push_back({out[0], out[1], h, w});
        if (inside ||
            (average.count_include_pad && h < x.size(2) + padding[0] && w < x.size(3) + padding[1]))
          ++window.divisor;
      });
      if (average.divisor_override) window.divisor = 3;
      return window;
    });
  });
}

TEST_F(KernelPool, AdaptiveWindowsMatchALoop) {
  for_all([] {
    const Tensor x = pick_images();
    const Shape size{pick(1, 11), pick(1, 4)};
    check(x, adaptive_avg_pool2d(x, size), false, [&](const Shape& out) {
      Window window{{}, 0};
      // A pixel counts if it overlaps the output's share of the image at all.
      for_each_index({x.size(2), x.size(3)}, [&](const Shape& pixel) {
        for (const int axis : {0, 1}) {
          const int64_t length = x.shape()[2 + axis];
          if ((pixel[axis] + 1) * size[axis] <= out[2 + axis] * length ||
              pixel[axis] * size[axis] >= (out[2 + axis] + 1) * length)
            return;
        }
        window.pixels.push_back({out[0], out[1], pixel[0], pixel[1]});
        ++window.divisor;
      });
      return window;
    });
  });
}

TEST_F(KernelPool, ALargeWindowIsAsExactAsASmallOne) {
  const Tensor tenths = full({1, 1, 1024, 1024}, 0.1);
  EXPECT_THAT(adaptive_avg_pool2d(tenths, 1), HasValues({0.1}, 2e-8));
  EXPECT_THAT(avg_pool2d(tenths, {512, 1024}), HasValues({0.1, 0.1}, 2e-8));
  EXPECT_THAT(adaptive_avg_pool1d(tenths.flatten(2), 1), HasValues({0.1}, 2e-8));
  const Tensor odd = arange(1.0, 1002.0).view({1, 1, 7, 143});
  EXPECT_THAT(adaptive_avg_pool2d(odd, 1), HasValues({501}));
  odd[0][0][3][3].fill_(kInf);
  EXPECT_THAT(adaptive_avg_pool2d(odd, 1), HasValues({kInf}));
}

}  // namespace
}  // namespace wick
