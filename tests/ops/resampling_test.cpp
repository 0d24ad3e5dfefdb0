#include "support/gradient_table.hpp"

namespace wick {
namespace {

using enum Interpolation;

Tensor sampled(const Inputs& x, Interpolation mode, GridPadding padding, bool align_corners) {
  return grid_sample(x[0], x[1], {mode, padding, align_corners});
}

std::vector<GradientRow> resampling_rows() {
  using enum GridPadding;
  return {
      ROW(nearest, Real, interpolate(x[0], {.size = {5, 2}}), {1, 2, 3, 3}),
      ROW(linear, Real, interpolate(x[0], {.scale_factor = 1.7, .mode = Linear}).square(),
          {2, 1, 4}),
      ROW(trilinear, Real, interpolate(x[0], {{3, 2, 3}, {}, Trilinear, true}), {1, 1, 2, 3, 2}),
      ROW(bicubic, Real, interpolate(x[0], {.size = {2, 5}, .mode = Bicubic}), {1, 2, 4, 3}),
      ROW(area, Real, interpolate(x[0], {.size = 2, .mode = Area}), {1, 1, 5, 3}),
      ROW(lanczos, Real, interpolate(x[0], {.size = 3, .mode = Lanczos, .antialias = true}),
          {1, 1, 7, 2}),
      ROW(grid_zeros, Real, sampled(x, Bilinear, Zeros, false), {2, 2, 3, 2}, {2, 1, 3, 2}),
      ROW(grid_volume, Real, sampled(x, Bilinear, Reflection, true), {1, 1, 2, 3, 2},
          {1, 2, 1, 2, 3}),
      ROW(grid_nearest, Real, sampled(x, Nearest, Border, false), {1, 2, 3, 2}, {1, 2, 2, 2}),
      ROW(grid_bicubic, Real, sampled(x, Bicubic, Border, true), {1, 1, 3, 3}, {1, 1, 3, 2}),
  };
}

CHECK_GRADIENTS(Resampling, resampling_rows());

Tensor squares() { return arange(6.0).square().view({1, 1, 1, 6}); }

Tensor shrunk(const Tensor& x, Interpolation mode, bool antialias = false) {
  return interpolate(x, {.size = {1, 4}, .mode = mode, .antialias = antialias});
}

TEST(Interpolate, GivesPyTorchsValues) {
  const Tensor x = squares();
  EXPECT_THAT(shrunk(x, Nearest), HasValues({0, 1, 9, 16}));
  EXPECT_THAT(shrunk(x, NearestExact), HasValues({0, 4, 9, 25}));
  EXPECT_THAT(shrunk(x, Area), HasValues({0.5, 2.5, 12.5, 20.5}));
  EXPECT_THAT(shrunk(x, Bilinear), HasValues({0.25, 3.25, 10.75, 22.75}));
  EXPECT_THAT(shrunk(x, Bicubic), HasValues({0.121094, 2.828125, 10.796875, 23.207031}, 1e-5));
  EXPECT_THAT(shrunk(x, Bilinear, true), HasValues({0.375, 3.555556, 10.777778, 21.625}, 1e-5));
  EXPECT_THAT(shrunk(x, Bicubic, true),
              HasValues({0.158576, 2.977029, 10.886677, 22.278317}, 1e-5));
  EXPECT_THAT(shrunk(x, Lanczos, true),
              HasValues({0.135812, 2.896919, 10.718675, 22.572102}, 1e-5));
  EXPECT_THAT(shrunk((x * 10).to(DType::UInt8), Bicubic, true), HasValues({2, 30, 109, 223}));
  EXPECT_THAT(interpolate(tensor({{{0.0, 3.0}}}),
                          {.scale_factor = 2, .mode = Linear, .align_corners = true}),
              HasValues({0, 1, 2, 3}, 1e-6));
}

TEST(Interpolate, KeepsChannelsLast) {
  const Tensor x = ones({2, 3, 4, 4}).contiguous({MemoryFormat::ChannelsLast});
  for (const Interpolation mode : {Nearest, Bilinear})
    EXPECT_EQ(interpolate(x, {.size = {2, 5}, .mode = mode}).strides(), (Shape{30, 1, 15, 3}));
}

TEST(Interpolate, RefusesOptionsThatDoNotGoTogether) {
  const Tensor x = squares();
  EXPECT_FAILS(interpolate(x), Value, "either size or scale_factor");
  EXPECT_FAILS(interpolate(x, {.size = {1, 2, 3}}), Shape, "there are 3 sizes or factors");
  EXPECT_FAILS(interpolate(x, {.scale_factor = 0.5}), Shape, "cannot resize dimension 2");
  EXPECT_FAILS(interpolate(x, {.scale_factor = kNaN}), Shape, "cannot resize");
  EXPECT_FAILS(interpolate(x, {.size = 2, .align_corners = true}), Value, "align_corners is only");
  EXPECT_FAILS(shrunk(x, Linear), Shape, "with 1 spatial dimensions");
  EXPECT_FAILS(shrunk(x, Area, true), Value, "antialias is only");
  EXPECT_FAILS(shrunk(x, Lanczos), Value, "needs antialias");
  EXPECT_FAILS(shrunk(x.to(DType::Int64), Nearest), DType, "must be floating");
}

TEST(GridSample, GivesPyTorchsValuesInsideAndOutside) {
  using enum GridPadding;
  const Inputs x{tensor({{{{1.0, 2.0}, {3.0, 5.0}}}}), tensor({{{{0.25, -0.25}, {1.25, 0.75}}}})};
  EXPECT_THAT(sampled(x, Bilinear, Zeros, false), HasValues({2.4375, 0.9375}));
  EXPECT_THAT(sampled(x, Bilinear, Border, false), HasValues({2.4375, 5}));
  EXPECT_THAT(sampled(x, Nearest, Zeros, false), HasValues({2, 0}));
  EXPECT_THAT(sampled(x, Bicubic, Reflection, false), HasValues({2.401794, 5.7229}, 1e-5));
  EXPECT_THAT(grid_sample(x[0] * kInf, full({1, 1, 1, 2}, 1e30)), HasValues({0}));
  EXPECT_THAT(grid_sample(x[0], full({1, 1, 1, 2}, kNaN)), HasValues({kNaN}));
  EXPECT_FAILS(grid_sample(x[0], zeros({1, 1, 1, 3})), Shape, "needs a grid");
  EXPECT_FAILS(sampled(x, Area, Zeros, false), Value, "the mode must be");
}

// The expected values are PyTorch's.
TEST(Interpolate, AnAntialiasedInfinityStaysInfinite) {
  const Tensor x = ones({1, 1, 8, 8});
  x.index({Ellipsis(), Slice(2, 4), Slice(2, 4)}).fill_(-kInf);
  EXPECT_THAT(interpolate(x, {.size = 3, .mode = Interpolation::Bilinear, .antialias = true}),
              HasValues({-kInf, -kInf, 1, -kInf, -kInf, 1, 1, 1, 1}, 1e-6));
}

TEST(GridSample, APointThatIsNotFiniteSpoilsOnlyItsOwnResult) {
  for (const Interpolation mode : {Interpolation::Bilinear, Interpolation::Bicubic}) {
    const Tensor x = ones({1, 1, 4, 4}, {.requires_grad = true});
    const Tensor y = grid_sample(x, tensor({0.0, 0.0, kInf, 0.0}).view({1, 1, 2, 2}), {mode});
    EXPECT_THAT(y, HasValues({1, kNaN}, 1e-6));
    y.flatten()[0].backward();
    EXPECT_THAT(x.grad().sum(), HasValues({1}, 1e-6));
  }
}

TEST(GridSample, ManyPointsGiveTheSameInPartsAsAtOnce) {
  const Tensor x = randn({2, 3, 5, 6});
  const Tensor grid = rand({2, 150, 160, 2}) * 2.2 - 1.1;
  const Tensor in_parts = grid_sample(x, grid);
  EXPECT_TRUE(equal(in_parts, grid_sample(x.requires_grad_(), grid)));
}

TEST(Interpolate, ALargeImageOfBytesGivesWhatItsChannelsDo) {
  const Tensor x = randint(0, 256, {1, 3, 300, 400}, {.dtype = DType::UInt8});
  const InterpolateOptions options{
      .size = {37, 53}, .mode = Interpolation::Bilinear, .antialias = true};
  EXPECT_THAT(interpolate(x, options).narrow(1, 2, 1),
              IsNear(interpolate(x.narrow(1, 2, 1), options)));
}

}  // namespace
}  // namespace wick
