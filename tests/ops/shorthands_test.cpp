// The ops that are shorthands for a view, a copy or a scatter.
#include "support/gradient_table.hpp"

namespace wick {
namespace {

TEST(Shorthands, GiveNumPysShapes) {
  const Tensor x = arange(4);
  EXPECT_EQ(atleast_3d(x).shape(), (Shape{1, 4, 1}));
  EXPECT_EQ(dstack({x, x}).shape(), (Shape{1, 4, 2}));
  EXPECT_THAT(column_stack({x, -x})[3], HasValues({3, -3}));
  EXPECT_THAT(hsplit(x, 2)[1], HasValues({2, 3}));
  EXPECT_THAT(fliplr(x.view({2, 2})), HasValues({1, 0, 3, 2}));
  EXPECT_THAT(channel_shuffle(arange(6).view({1, 6, 1}), 2), HasValues({0, 3, 1, 4, 2, 5}));
  EXPECT_THAT(sum_to_size(x.view({1, 2, 2}), {2, 1}), HasValues({1, 5}));
  EXPECT_TRUE(ravel(x.view({2, 2})).is_alias_of(x));
  EXPECT_TRUE(ravel(slice(x, 0, {}, {}, 2)).is_contiguous());
  EXPECT_EQ(new_full(x, {2}, 7).dtype(), DType::Int64);
}

TEST(Shorthands, ListChoicesInOrder) {
  const Tensor x = tensor({1, 2, 3});
  EXPECT_THAT(cartesian_prod({x, tensor({7})}), HasValues({1, 7, 2, 7, 3, 7}));
  EXPECT_THAT(combinations(x), HasValues({1, 2, 1, 3, 2, 3}));
  EXPECT_THAT(combinations(slice(x, 0, 1), {3, true}),
              HasValues({2, 2, 2, 2, 2, 3, 2, 3, 3, 3, 3, 3}));
  EXPECT_EQ(combinations(x, {4}).shape(), (Shape{0, 4}));
  // A grid of all tuples would have 30^28 elements.
  EXPECT_EQ(combinations(arange(30), {28}).shape(), (Shape{435, 28}));
  EXPECT_THROW(std::ignore = combinations(arange(200), {100}), Error);
  EXPECT_THAT(stack(unravel_index(tensor({23, 4}), {2, 3, 4})), HasValues({1, 0, 2, 1, 3, 0}));
}

TEST(Shorthands, ReplaceOnlyTheirPart) {
  const Tensor x = zeros({2, 2});
  const Tensor pair = tensor({1.0, 2.0});
  EXPECT_THAT(select_scatter(x, pair, 1, 0), HasValues({1, 0, 2, 0}));
  EXPECT_THAT(diagonal_scatter(x, pair), HasValues({1, 0, 0, 2}));
  EXPECT_THAT(put(x, tensor({-1, 3}), pair, {.accumulate = true}), HasValues({0, 0, 0, 3}));
  EXPECT_THAT(index_reduce(pair, 0, tensor({0, 0}), pair + 2, ScatterReduction::Mean, {false}),
              HasValues({3.5, 2}));
  put_(t(x), tensor({1}), tensor({5.0}));
  EXPECT_THAT(x, HasValues({0, 0, 5, 0}));
}

TEST(Shorthands, ErrorsNameTheCause) {
  const Tensor x = zeros({3});
  EXPECT_FAILS(hsplit(x, 2), Shape, "does not divide into 2 equal sections");
  EXPECT_FAILS(vsplit(x, 1), Shape, "at least 2-d");
  EXPECT_FAILS(slice_scatter(x, zeros({1}), 0, 1), Shape, "the part that it replaces");
  EXPECT_FAILS(put(x, tensor({0, 1}), x), Shape, "as many elements");
  EXPECT_FAILS(sum_to_size(x, {2}), Shape, "does not broadcast");
  EXPECT_FAILS(unravel_index(tensor({6}), {2, 3}), Value, "outside the shape");
}

std::vector<GradientRow> shorthand_rows() {
  return {
      ROW(slice_scatter, AlsoComplex, slice_scatter(x[0], x[1], 0, 1, {}, 2), {4, 2}, {2, 2}),
      ROW(put, Real, put(t(x[0]), tensor({4, -6}), x[1]), {2, 3}, {2}),
      ROW(index_reduce, Real, index_reduce(x[0], 0, tensor({1, 1}), x[1], ScatterReduction::Prod),
          {2, 2}, {2, 2}),
      ROW(combinations, Real, combinations(x[0], {2, true}), {3}),
      ROW(channel_shuffle, Real, channel_shuffle(x[0], 2), {1, 6, 2}),
      ROW(sum_to_size, AlsoComplex, sum_to_size(x[0], {1, 2}), {2, 3, 2}),
  };
}
CHECK_GRADIENTS(Shorthands, shorthand_rows());

}  // namespace
}  // namespace wick
