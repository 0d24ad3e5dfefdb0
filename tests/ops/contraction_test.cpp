#include "support/gradient_table.hpp"

namespace wick {
namespace {

std::vector<GradientRow> contraction_rows() {
  return {
      ROW(addmm, AlsoComplex, addmm(x[0], x[1], x[2], {0.5, -2}), {2}, {2, 3}, {3, 2}),
      ROW(addmm_, Real, on_a_view(x[0], [&](const Tensor& v) { v.addmm_(x[1], x[1], {3}); }),
          {2, 3}, {2, 2}),
      ROW(addmv, Real, addmv(x[0], x[1], x[2], {.beta = 0}), {2}, {2, 3}, {3}),
      ROW(baddbmm, Real, baddbmm(x[0], x[1], x[2]), {}, {2, 1, 3}, {2, 3, 2}),
      ROW(outer, AlsoComplex, outer(x[0], x[1]), {2}, {3}),
      ROW(kron, Real, kron(x[0], x[1]), {2, 2}, {3}),
      ROW(cross, AlsoComplex, cross(x[0], x[1], 0), {3, 2}, {3, 1}),
      ROW(einsum, AlsoComplex, einsum("iij,...jk,lk->l...", x), {2, 2, 3}, {2, 3, 2}, {2, 1}),
      ROW(tensordot, Real, tensordot(x[0], x[1], {2, 0}, {0, 1}), {2, 2, 3}, {3, 2, 2}),
      ROW(bilinear, AlsoComplex, bilinear(x[0], x[1], x[2], {x[3]}), {2, 1, 2}, {2, 1, 3},
          {2, 2, 3}, {2}),
  };
}

CHECK_GRADIENTS(Contraction, contraction_rows());

Tensor matrix() { return tensor({{1.0, 2.0}, {3.0, 4.0}}); }

TEST(Products, GiveWhatTheirFormulasSay) {
  const Tensor m = matrix();
  EXPECT_THAT(addmm(m[0], m, m, {10, -1}), IsNear(tensor({{3, 10}, {-5, -2}})));
  EXPECT_THAT(addmv(tensor(kNaN), m, m[0], {.beta = 0}), HasValues({5, 11}));
  EXPECT_THAT(m.clone().addmm_(m, eye(2)), IsNear(2 * m));
  EXPECT_THAT(outer(m[0], m[1]), IsNear(tensor({{3, 4}, {6, 8}})));
  EXPECT_THAT(kron(m, tensor({1, -1})), IsNear(tensor({{1, -1, 2, -2}, {3, -3, 4, -4}})));
  EXPECT_THAT(cross(tensor({1, 2, 3}), tensor({4, 5, 6}), 0), HasValues({-3, 6, -3}));
  EXPECT_THAT(tensordot(m, m), HasValues({30}));
  EXPECT_THAT(tensordot(m, m, 0, 1), IsNear(tensor({{7, 15}, {10, 22}})));
  EXPECT_THAT(bilinear(m[0], m[1], m.unsqueeze(0), {ones({1})}), HasValues({62}));
  EXPECT_FAILS(addmm(ones({3}), m, m), Shape,
               "addmm: an input of [3] does not fit a product of [2, 2]");
  EXPECT_FAILS(mv(m, m), Shape, "a matrix and a vector");
  EXPECT_FAILS(cross(m, m, -1), Shape, "a size of 3");
  EXPECT_FAILS(tensordot(m, ones({3}), 1), Shape, "must have the size 2");
  EXPECT_FAILS(bilinear(m, m[0], ones({1, 2, 2})), Shape, "[out, I, J]");
}

TEST(Einsum, ReadsEachFormOfEquation) {
  const Tensor m = matrix();
  EXPECT_THAT(einsum("ii", {m}), HasValues({5}));
  EXPECT_THAT(einsum("ii->i", {m}), HasValues({1, 4}));
  EXPECT_THAT(einsum("aB", {m}), IsNear(m.t()));
  EXPECT_THAT(einsum("ij, jk", {m, m}), IsNear(tensor({{7, 10}, {15, 22}})));
  EXPECT_THAT(einsum("...j,j,", {m, m[0], m[0][1]}), HasValues({10, 22}));
  EXPECT_THAT(einsum("...,...->", {m, m[0]}), HasValues({16}));
  EXPECT_THAT(einsum("ij,j", {m, ones({1})}), HasValues({3, 7}));
  EXPECT_FAILS(einsum("ij,jk", {m}), Value, "has 2 operands, but there are 1");
  EXPECT_FAILS(einsum("...ijk", {m}), Shape, "does not fit an operand of 2 dimensions");
  EXPECT_FAILS(einsum("i1", {m}), Value, "may hold only letters");
  EXPECT_FAILS(einsum("ij->ii", {m}), Value, "i must come once in the result");
  EXPECT_FAILS(einsum("ij->k", {m}), Value, "k must come once in the result");
  EXPECT_FAILS(einsum("ii", {ones({2, 3})}), Shape, "the sizes 2 and 3");
}

TEST(Einsum, ASumWithinOneOperandWidensIntegers) {
  const Tensor x = full({1, 3}, 100, {DType::UInt8});
  EXPECT_THAT(einsum("ij,k->i", {x, x[0]}), HasValues({90'000}));
  EXPECT_THAT(einsum("ij,j->i", {x, x[0]}), HasValues({30'000 % 256}));
}

TEST(Einsum, AvoidsAnOuterProductThatALaterOperandWouldShrink) {
  // Contracted from left to right, the first pair would have 10^12 elements.
  const Tensor x = ones({1'000'000});
  EXPECT_THAT(einsum("i,j,i,j", {x, x, x, x}) / 1e12, HasValues({1}, 1e-6));
}

TEST(Bilinear, InPiecesAgreesWithEinsum) {
  const Inputs x{variable({70, 260}), variable({70, 250}), variable({2, 260, 250})};
  const Tensor pieces = bilinear(x[0], x[1], x[2]);
  const Tensor whole = einsum("ni,nj,oij->no", x);
  EXPECT_TRUE(allclose(pieces, whole));
  const Tensor upstream = randn_like(whole);
  const Inputs found = grad(pieces, x, {{upstream}});
  const Inputs expected = grad(whole, x, {{upstream}});
  for (std::size_t i = 0; i < x.size(); ++i) EXPECT_TRUE(allclose(found[i], expected[i]));
}

TEST(Einsum, AutocastsItsList) {
  const Autocast autocast(test_device().type(), {.dtype = DType::BFloat16});
  EXPECT_EQ(einsum("ij,jk", {matrix(), matrix().to(DType::Float16)}).dtype(), DType::BFloat16);
  EXPECT_EQ(tensordot(matrix(), matrix()).dtype(), DType::BFloat16);
}

}  // namespace
}  // namespace wick
