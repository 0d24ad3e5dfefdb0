#include "support/gradient_table.hpp"

namespace wick {
namespace {

/// Reads overlapping windows that were made before a write to their base.
Tensor stale_windows(const Tensor& x) {
  const Tensor whole = x.clone();
  const Tensor windows = whole.unfold(1, 3, 1).unfold(0, 2, 1);
  whole.tanh_();
  return windows * windows;
}

Tensor after_layout_changes(const Tensor& x) {
  const Tensor whole = x.exp().clone();
  const Tensor row = whole[0];
  whole.t_().unsqueeze_(1).transpose_(0, 1).squeeze_().sin_();
  return whole * row.unsqueeze(1);
}

std::vector<GradientRow> strided_view_rows() {
  return {
      ROW(diagonal, AlsoComplex, x[0].diagonal(-1, 2, 0), {3, 2, 4}),
      ROW(diagonal_of_expanded, Real, x[0].expand({3, 3}).diagonal(), {3}),
      ROW(write_to_diagonal, Real,
          on_a_view(x[0], [&](const Tensor& v) { v.diagonal().mul_(x[1]); }), {2, 3}, {2}),
      ROW(unfold, AlsoComplex, x[0].unfold(0, 5, 2).square(), {10, 2}),
      ROW(unfold_with_gaps, Real, x[0].unfold(1, 2, 3), {2, 9}),
      ROW(stale_windows, AlsoComplex, stale_windows(x[0]), {3, 5}),
      ROW(as_strided, AlsoComplex, x[0].clone().as_strided({2, 3, 2, 2}, {1, 1, 0, 2}, {1}), {8}),
      ROW(as_strided_of_expanded, Real, x[0].clone().expand({3, 4}).as_strided({2, 2}, {1, 1}),
          {4}),
      ROW(windows_of_pairs, Real, view_as_complex(x[0].contiguous()).unfold(0, 2, 1).abs(), {4, 2}),
      ROW(layout_changes, Real, after_layout_changes(x[0]), {2, 3}),
      ROW(meshgrid, Real, stack(meshgrid({x[0], x[1]}, {Indexing::XY})), {2}, {3}),
      ROW(broadcast_tensors, Real, stack(broadcast_tensors({x[0], x[1]})), {2, 1}, {3}),
      ROW(tensor_split, Real, x[0].tensor_split(3)[1] * x[0].tensor_split_indices({1, 3})[1], {5}),
      ROW(overlapping_cuts, Real, cat(x[0].tensor_split_indices({4, 1})), {5}),
  };
}

CHECK_GRADIENTS(StridedView, strided_view_rows());

TEST(StridedView, PicksElementsWithNoCopy) {
  const Tensor x = arange(12).view({3, 4});
  EXPECT_THAT(x.diagonal(1), HasValues({1, 6, 11}));
  EXPECT_THAT(x.diagonal(1, 1, 0), HasValues({4, 9}));
  EXPECT_EQ(x.diagonal(std::numeric_limits<int64_t>::min()).shape(), Shape{0});
  EXPECT_THAT(x[1].unfold(0, 3, 1), IsNear(tensor({{4, 5, 6}, {5, 6, 7}})));
  EXPECT_THAT(x[1].as_strided({2, 2}, {1, 4}), HasValues({4, 8, 5, 9}));
  EXPECT_THAT(x[1].as_strided({2}, {2}, {.storage_offset = 1}), HasValues({1, 3}));
  x.diagonal().zero_();
  EXPECT_THAT(x.select(1, 1), HasValues({1, 0, 9}));
}

TEST(StridedView, SplitsAndGrids) {
  EXPECT_THAT(arange(7).tensor_split(3),
              ElementsAre(HasValues({0, 1, 2}), HasValues({3, 4}), HasValues({5, 6})));
  EXPECT_THAT(arange(4).tensor_split_indices({-3, 9}),
              ElementsAre(HasValues({0}), HasValues({1, 2, 3}), HasValues({})));
  EXPECT_THAT(meshgrid({arange(2), arange(3)})[0], IsNear(tensor({{0, 0, 0}, {1, 1, 1}})));
  EXPECT_THAT(meshgrid({arange(2), arange(3)}, {Indexing::XY})[0],
              IsNear(tensor({{0, 1}, {0, 1}, {0, 1}})));
  EXPECT_FAILS(meshgrid({ones({2, 2})}), Shape, "must be 0-d or 1-d");
  EXPECT_FAILS(arange(4).tensor_split(0), Value, "must be positive");
}

TEST(StridedView, EachSplitRefusesMorePiecesThanMemoryCouldHold) {
  constexpr int64_t kMany = int64_t{1} << 40;
  const Tensor wide = ones({1}).expand({kMany});
  EXPECT_FAILS(wide.unbind(), Value, "1099511627776 pieces are too many");
  EXPECT_FAILS(wide.split(1), Value, "pieces are too many");
  EXPECT_FAILS(wide.chunk(kMany), Value, "pieces are too many");
  EXPECT_FAILS(ones({0}).chunk(kMany), Value, "pieces are too many");
  EXPECT_FAILS(ones({3}).tensor_split(kMany), Value, "pieces are too many");
  EXPECT_EQ(ones({0}).chunk(3).size(), 3);
}

TEST(StridedView, CannotBeWrittenWhereItOverlaps) {
  const Tensor x = zeros({6});
  EXPECT_FAILS(x.unfold(0, 3, 2).add_(1), Value, "elements share memory");
  EXPECT_FAILS(x.as_strided({2, 2}, {1, 1}).fill_(1), Value, "elements share memory");
  x.unfold(0, 2, 3).fill_(1);
  EXPECT_THAT(x, HasValues({1, 1, 0, 1, 1, 0}));
}

TEST(StridedView, StaysInItsStorage) {
  const Tensor x = zeros({6});
  EXPECT_FAILS(x.as_strided({2, 3}, {3, 1}, {1}), Index, "does not fit in a storage of 6");
  EXPECT_FAILS(x.as_strided({1}, {1}, {-1}), Index, "at offset -1");
  EXPECT_FAILS(x.as_strided({2}, {-1}, {3}), Shape, "none may be negative");
  EXPECT_FAILS(x.unfold(0, 7, 1), Shape, "a window of 7 does not fit");
  EXPECT_FAILS(x.view({2, 3}).diagonal(0, 1, -1), Value, "dimension 1 comes twice");
}

TEST(StridedView, GivesNoGradientToWhatLiesOutsideItsInput) {
  const Tensor part = arange(6.0).narrow(0, 2, 2).detach();
  EXPECT_FAILS(part.as_strided({3}, {1}, {0}).mul_(ones({3}, {.requires_grad = true})), Autograd,
               "reaches outside");
  part.requires_grad_().as_strided({3}, {1}, {0}).backward(tensor({1.0, 2.0, 3.0}));
  EXPECT_THAT(part.grad(), HasValues({3, 0}));
}

TEST(LayoutInPlace, ChangesEveryHandleAndKeepsTheHistory) {
  const Tensor leaf = variable({1, 3});
  const Tensor x = leaf * 2;
  x.retain_grad();
  {
    const NoGrad no_grad;
    Tensor(x).squeeze_(0);
  }
  x.backward(tensor({1.0, 2.0, 3.0}, {DType::Float64}));
  EXPECT_THAT(x.grad(), IsNear(tensor({1, 2, 3})));
  EXPECT_THAT(leaf.grad(), IsNear(tensor({{2, 4, 6}})));
  EXPECT_FAILS(leaf.t_(), Autograd, "t_: cannot change the layout of a leaf");
  EXPECT_THAT(arange(4).as_strided_({2}, {2}, {1}), HasValues({1, 3}));
  EXPECT_EQ(ones({1, 2}).squeeze({}).shape(), (Shape{1, 2}));
}

}  // namespace
}  // namespace wick
