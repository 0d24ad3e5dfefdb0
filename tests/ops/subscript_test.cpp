// Reading and writing by tensors of positions and by masks.
#include "support/gradient_table.hpp"

namespace wick {
namespace {

Tensor block() { return arange(24.0).view({2, 3, 4}); }

TEST(Subscript, TensorsIndexTogetherAsInNumPy) {
  const Tensor x = block();
  EXPECT_THAT(x.index({tensor({1, 0}), tensor({-1, 1})}),
              IsNear(tensor({{20., 21., 22., 23.}, {4., 5., 6., 7.}})));
  EXPECT_THAT(x.index({Slice(), tensor({0, 2}), tensor({1, 3})}),
              IsNear(tensor({{1., 11.}, {13., 23.}})));
  // Indexed dimensions that are not adjacent move to the front.
  EXPECT_THAT(x.index({tensor({0, 1}), Slice(), tensor({1, 3})}),
              IsNear(tensor({{1., 5., 9.}, {15., 19., 23.}})));
  EXPECT_EQ(x.index({tensor({{0}, {1}}), tensor({0, 1, 2}), NewAxis()}).shape(),
            (Shape{2, 3, 1, 4}));
  EXPECT_THAT(x.index({x > 20}), HasValues({21, 22, 23}));
  EXPECT_THAT(x.index({1, tensor({true, false, true}), 0}), HasValues({12, 20}));
  EXPECT_EQ(x.index({tensor(false)}).shape(), (Shape{0, 2, 3, 4}));
}

TEST(Subscript, WritesReachTheTensorWhateverItsStrides) {
  const Tensor x = zeros({3, 2}).t();
  x.index_put_({tensor({0, 1}), tensor({2, 0})}, tensor({5.0, 7.0}));
  EXPECT_THAT(x, HasValues({0, 0, 5, 7, 0, 0}));
  x.index_put_({x == 0}, -1);
  x.index_put_({Slice(), tensor({1, 1})}, 2, {.accumulate = true});
  EXPECT_THAT(x, HasValues({-1, 3, 5, 7, 3, -1}));
  x.index_put_({x < 0}, tensor({8.0, 9.0}));
  x.index_put_({1, Slice(0, 2)}, tensor({{4.0}}));
  EXPECT_THAT(x, HasValues({8, 3, 5, 4, 4, 9}));
}

TEST(Subscript, ASourceThatOverlapsIsReadFirst) {
  const Tensor x = arange(4.0);
  EXPECT_THAT(x.index_put_({tensor({3, 2, 1, 0})}, x), HasValues({3, 2, 1, 0}));
  EXPECT_THAT(x.index_add_(0, tensor({1, 2, 3, 0}), x), HasValues({3, 5, 3, 1}));
}

TEST(Subscript, ErrorsNameTheCause) {
  const Tensor x = block();
  EXPECT_FAILS(x.index({tensor({0}), tensor({3})}), Index,
               "index 3 is out of range for a dimension of size 3");
  EXPECT_FAILS(x.index({tensor({-3})}), Index, "index -3 is out of range");
  EXPECT_FAILS(x.index({tensor({true})}), Index, "a mask of [1] does not match [2, 3, 4]");
  EXPECT_FAILS(x.index({tensor({0.5})}), DType, "must be int64 or int32");
  EXPECT_FAILS(x.index_put({tensor({0})}, ones({5})), Shape,
               "cannot write [5] to a selection of [1, 3, 4]");
  EXPECT_FAILS(arange(3).index_put({0}, ones({})), DType, "cannot write a float32 result");
  EXPECT_FAILS(x.index_copy(1, tensor({0}), x), Shape, "need a source of [2, 1, 4]");
  EXPECT_FAILS(x.masked_scatter(x > 5, ones({2})), Value, "the source has fewer elements");
  EXPECT_FAILS(x.repeat_interleave(tensor({2, -1}), 0), Value, "repeats cannot be negative");
}

TEST(Scatter, ReducesWithAndWithoutItself) {
  const Tensor x = tensor({1, 2, 3});
  const auto reduced = [&](ScatterReduction how, bool include_self) {
    return scatter_reduce(x, 0, tensor({0, 0, 1}), tensor({-4, -7, 5}), how, {include_self});
  };
  EXPECT_THAT(reduced(ScatterReduction::Mean, true), HasValues({-4, 3, 3}));
  EXPECT_THAT(reduced(ScatterReduction::Amax, false), HasValues({-4, 5, 3}));
  EXPECT_THAT(reduced(ScatterReduction::Prod, false), HasValues({28, 5, 3}));
}

Tensor twice() { return tensor({2, 0, 2}); }

std::vector<GradientRow> subscript_rows() {
  return {
      ROW(index, AlsoComplex, x[0].index({twice(), Slice(), tensor({1})}), {3, 2, 2}),
      ROW(mask, Real, x[0].index({twice() > 0}), {3, 2}),
      ROW(index_put, AlsoComplex, x[0].t().index_put({tensor({1}), tensor({2, 0})}, x[1]), {3, 2},
          {2}),
      ROW(accumulate, Real, x[0].index_put({twice()}, x[1], {true}), {3, 2}, {2}),
      ROW(masked_put, Real, x[0].index_put({twice() > 0}, x[1]), {3, 2}, {}),
      ROW(scatter, AlsoComplex, x[0].scatter(0, tensor({2, 0}), x[1]), {3}, {3}),
      ROW(scatter_view, Real,
          on_a_view(x[0], [&](const Tensor& v) { v.scatter_(1, tensor({{1}}), x[1]); }), {2, 4},
          {1, 1}),
      ROW(prod, AlsoComplex, scatter_reduce(x[0], 0, twice(), x[1], ScatterReduction::Prod), {3},
          {3}),
      ROW(amax, Real, scatter_reduce(x[0], 0, twice(), x[1], ScatterReduction::Amax, {false}), {3},
          {3}),
      ROW(mean, Real, scatter_reduce(x[0], 0, twice(), x[1], ScatterReduction::Mean), {3}, {3}),
      ROW(index_add, AlsoComplex, x[0].index_add(1, twice(), x[1], {0.5}), {2, 3}, {2, 3}),
      ROW(index_fill, Real, x[0].index_fill(0, twice(), x[1]), {3, 2}, {}),
      ROW(masked_scatter, Real, x[0].masked_scatter(twice() > 0, x[1]), {2, 3}, {5}),
      ROW(take_along_dim, Real, x[0].take_along_dim(twice().unsqueeze(0), 1), {2, 3}),
      ROW(repeat_interleave, Real, x[0].repeat_interleave(twice(), 1).repeat_interleave(2), {2, 3}),
  };
}
CHECK_GRADIENTS(Subscript, subscript_rows());

TEST(Scatter, AProductsGradientsHoldAtZeros) {
  const Tensor factors = tensor({0.0, 3.0, 0.0}, {.requires_grad = true});
  const Tensor y = scatter_reduce(full({1}, 2.0), 0, zeros({3}, {DType::Int64}), factors,
                                  ScatterReduction::Prod);
  const Tensor slopes = grad(y.sum(), {factors}, {.create_graph = true})[0];
  EXPECT_THAT(slopes, HasValues({0, 0, 0}));
  EXPECT_THAT(grad(slopes[0], {factors})[0], HasValues({0, 0, 6}));
}

}  // namespace
}  // namespace wick
