#include "support/gradient_table.hpp"

namespace wick {
namespace {

std::vector<GradientRow> rearranging_rows() {
  return {
      ROW(flip, AlsoComplex, x[0].flip({0, 2}), {2, 2, 3}),
      ROW(roll, Real, x[0].roll({1, -1}, {0, 1}) * x[0].roll(2), {2, 3}),
      ROW(rot90, Real, x[0].rot90(-1, {2, 0}), {2, 2, 3}),
      ROW(repeat, AlsoComplex, x[0].repeat({2, 1, 2}).tile(2), {2, 3}),
      ROW(stacks, Real, hstack({vstack({x[0], x[1]}), x[1].t()}), {3}, {2, 3}),
      ROW(fill, Real, x[0].fill(x[1]) * x[0], {3}, {}),
      ROW(pad_constant, AlsoComplex, x[0].pad({2, -1, 1, 0}, {.value = 3}).square(), {2, 3}),
      ROW(pad_reflect, Real, x[0].pad({2, 1, 1, 0}, {PadMode::Reflect}), {2, 3}),
      ROW(pad_replicate, Real, x[0].pad({-1, 3}, {PadMode::Replicate}), {2, 3}),
      ROW(pad_circular, Real, x[0].pad({2, 3}, {PadMode::Circular}), {2, 3}),
      ROW(pixel_shuffle, Real, x[0].pixel_shuffle(2).exp().pixel_unshuffle(2), {4, 1, 2}),
      ROW(im2col, Real, x[0].im2col(2, {{1, 2}, 1, {1, 2}}), {2, 3, 4}),
  };
}

CHECK_GRADIENTS(Rearranging, rearranging_rows());

TEST(Rearranging, MovesElements) {
  const Tensor x = arange(6).view({2, 3});
  EXPECT_THAT(x.flip({0, 1}), HasValues({5, 4, 3, 2, 1, 0}));
  EXPECT_THAT(x.roll(-4, 1), HasValues({1, 2, 0, 4, 5, 3}));
  EXPECT_THAT(x.roll(1), IsNear(tensor({{5, 0, 1}, {2, 3, 4}})));
  EXPECT_THAT(x.rot90(), IsNear(tensor({{2, 5}, {1, 4}, {0, 3}})));
  EXPECT_THAT(x[0].repeat({2, 2}), IsNear(tensor({{0, 1, 2, 0, 1, 2}, {0, 1, 2, 0, 1, 2}})));
  EXPECT_EQ(x.tile(2).shape(), (Shape{2, 6}));
  EXPECT_THAT(hstack({x[1], x[0][0]}), IsNear(tensor({3, 4, 5, 0})));
  EXPECT_THAT(vstack({x[1], x[0]}), IsNear(x.flip(0)));
  EXPECT_FALSE(x.flip({}).is_alias_of(x));
  EXPECT_FAILS(x.repeat(2), Value, "a count of at least 0 for each dimension");
  EXPECT_FAILS(x.roll({1, 2}, 0), Value, "a shift for each");
  EXPECT_FAILS(x.rot90(1, 0), Value, "needs two dimensions");
}

TEST(Rearranging, KeepsTheStrideOrder) {
  const Tensor x = ones({2, 3, 4, 5}).contiguous({MemoryFormat::ChannelsLast});
  EXPECT_EQ(x.strides(), (Shape{60, 1, 15, 3}));
  EXPECT_EQ(x.flip({1, 3}).strides(), x.strides());
  EXPECT_EQ(x.pad({1, 1}).strides(), (Shape{84, 1, 21, 3}));
  EXPECT_EQ(x.pad({1, 1}, {PadMode::Reflect}).strides(), (Shape{84, 1, 21, 3}));
  EXPECT_TRUE(x.clone({MemoryFormat::Contiguous}).is_contiguous());
  EXPECT_TRUE(x.to(x.dtype(), {.memory_format = MemoryFormat::Contiguous}).is_contiguous());
  EXPECT_FAILS(x.contiguous({MemoryFormat::ChannelsLast3d}), Shape, "is for 5 dimensions");
}

TEST(Pad, FillsInEachMode) {
  const Tensor x = tensor({1, 2, 3});
  EXPECT_THAT(x.pad({2, -1}, {.value = 9}), HasValues({9, 9, 1, 2}));
  EXPECT_THAT(x.pad({2, 1}, {PadMode::Reflect}), HasValues({3, 2, 1, 2, 3, 2}));
  EXPECT_THAT(x.pad({2, 1}, {PadMode::Replicate}), HasValues({1, 1, 1, 2, 3, 3}));
  EXPECT_THAT(x.pad({2, 1}, {PadMode::Circular}), HasValues({2, 3, 1, 2, 3, 1}));
  EXPECT_FAILS(x.pad({3, 0}, {PadMode::Reflect}), Shape, "a reflection must be shorter");
  EXPECT_FAILS(x.pad({0, 4}, {PadMode::Circular}), Shape, "more than once");
  EXPECT_FAILS(x.pad({-2, -2}), Shape, "crops more than there is");
  EXPECT_FAILS(x.pad({1, 1, 1, 1}), Value, "at most one for each dimension");
  EXPECT_FAILS(x.pad({1, 1}, {PadMode::Reflect, 2}), Value, "only constant padding");
}

TEST(Rearranging, RegroupsPixels) {
  const Tensor x = arange(8).view({4, 1, 2});
  EXPECT_THAT(x.pixel_shuffle(2), IsNear(tensor({{{0, 2, 1, 3}, {4, 6, 5, 7}}})));
  EXPECT_THAT(x.pixel_shuffle(2).pixel_unshuffle(2), IsNear(x));
  EXPECT_THAT(arange(6).view({1, 2, 3}).im2col(2),
              IsNear(tensor({{0, 1}, {1, 2}, {3, 4}, {4, 5}})));
  EXPECT_FAILS(x.pixel_shuffle(3), Shape, "a multiple of 9");
  EXPECT_FAILS(x.im2col(2), Shape, "a window of 2 does not fit");
}

TEST(OneHot, MarksEachClass) {
  EXPECT_THAT(one_hot(tensor({2, 0})), IsNear(tensor({{0, 0, 1}, {1, 0, 0}})));
  EXPECT_THAT(one_hot(tensor(1), {3}), IsNear(tensor({0, 1, 0})));
  EXPECT_FAILS(one_hot(tensor({3}), {3}), Index, "index 3 is out of range");
  EXPECT_FAILS(one_hot(tensor({1.0})), DType, "must be int64");
}

}  // namespace
}  // namespace wick
