#include "support/gradient_table.hpp"

namespace wick {
namespace {

std::vector<GradientRow> diagonal_rows() {
  return {
      ROW(diag, AlsoComplex, diag(x[0].diag({.diagonal = 1}).exp(), -1), {2, 3}),
      ROW(diag_embed, Real, x[0].diag_embed(-1, 2, 0), {2, 3}),
      ROW(block_diag, Real, block_diag({x[0], x[1], x[2]}), {2, 3}, {2}, {}),
      ROW(triangles, AlsoComplex, x[0].tril({.diagonal = -1}) + x[0].triu().square(), {2, 3, 4}),
      ROW(triangles_in_place, Real,
          on_a_view(x[0], [](const Tensor& v) { v.tril_().triu_({.diagonal = -1}); }), {4, 3}),
  };
}

CHECK_GRADIENTS(Diagonals, diagonal_rows());

TEST(Diagonals, BuildMatrices) {
  EXPECT_THAT(diag(tensor({1, 2}), 1), IsNear(tensor({{0, 1, 0}, {0, 0, 2}, {0, 0, 0}})));
  EXPECT_THAT(diag(tensor({{1, 2}, {3, 4}}), -1), HasValues({3}));
  EXPECT_THAT(block_diag({tensor({1, 2}), tensor({{0.5}, {4.0}})}),
              IsNear(tensor({{1, 2, 0}, {0, 0, 0.5}, {0, 0, 4}})));
  EXPECT_THAT(tensor({{1.0, kNaN}, {3.0, 4.0}}).tril(), HasValues({1, 0, 3, 4}));
  EXPECT_THAT(ones({2, 3}).triu_({.diagonal = 1}), HasValues({0, 1, 1, 0, 0, 1}));
  EXPECT_FAILS(ones({3}).tril(), Shape, "fewer than 2 dimensions");
  EXPECT_FAILS(ones({1, 1, 1}).diag(), Shape, "must be 1-d or 2-d");
  EXPECT_FAILS(block_diag({ones({1, 1, 1})}), Shape, "more than 2 dimensions");
}

Tensor listed_indices(int64_t rows, int64_t columns, int64_t offset, bool lower) {
  std::vector<int64_t> pairs;
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      if (lower ? j - i <= offset : j - i >= offset) pairs.insert(pairs.end(), {i, j});
    }
  }
  return tensor(pairs).view({std::ssize(pairs) / 2, 2}).t();
}

TEST(TriangleIndices, ListWhatALoopFinds) {
  for (const int64_t rows : {0, 1, 4, 37}) {
    for (const int64_t columns : {0, 1, 4, 30}) {
      for (const int64_t offset : {-99, -4, -1, 0, 1, 3, 99}) {
        EXPECT_THAT(tril_indices(rows, columns, {offset}),
                    IsNear(listed_indices(rows, columns, offset, true)));
        EXPECT_THAT(triu_indices(rows, columns, {offset}),
                    IsNear(listed_indices(rows, columns, offset, false)));
      }
    }
  }
  EXPECT_FAILS(tril_indices(-1, 2), Value, "cannot have -1 rows");
  EXPECT_FAILS(triu_indices(2, 2, {.dtype = DType::Float32}), DType, "int64 or int32");
}

TEST(TriangleIndices, TakeACornerOfAMatrixOfAnySize) {
  constexpr int64_t kSide = INT64_MAX;
  EXPECT_THAT(triu_indices(kSide, kSide, {kSide - 1}),
              IsNear(tensor({int64_t{0}, kSide - 1}).view({2, 1})));
  EXPECT_THAT(tril_indices(kSide, kSide, {1 - kSide}),
              IsNear(tensor({kSide - 1, int64_t{0}}).view({2, 1})));
  EXPECT_FAILS(tril_indices(kSide, kSide, {kSide}), Value, "overflow");
  EXPECT_FAILS(triu_indices(kSide, kSide, {-kSide}), Value, "overflow");
}

}  // namespace
}  // namespace wick
