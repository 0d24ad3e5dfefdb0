#include "support/gradient_table.hpp"

namespace wick {
namespace {

std::vector<GradientRow> distance_rows() {
  return {
      ROW(norm, AlsoComplex, x[0].vector_norm(2, {0, 2}), {2, 3, 2}),
      ROW(other_norms, AlsoComplex,
          x[0].vector_norm(1) + x[0].vector_norm(kInf, 0) + x[0].vector_norm(0), {2, 3}),
      ROW(fractional_norms, Real, x[0].vector_norm(0.7, 1, true) + x[0].vector_norm(-2.5), {2, 3}),
      ROW(normalize, AlsoComplex, x[0].normalize(3), {2, 3}),
      ROW(cosine_similarity, Real, cosine_similarity(x[0], x[1], -1), {2, 1, 3}, {2, 3}),
      ROW(pairwise_distance, Real, pairwise_distance(x[0], x[1], true, {.p = 1.5}), {2, 3}, {3}),
      ROW(cdist, Real, cdist(x[0], x[1], {3}), {2, 2, 3}, {3, 3}),
      ROW(cdist_by_product, Real, cdist(x[0], x[1], {2, CdistMode::UseMmForEuclidDist}), {3, 3},
          {2, 2, 3}),
  };
}

CHECK_GRADIENTS(Distance, distance_rows());

TEST(VectorNorm, OfEachOrder) {
  const Tensor x = tensor({{3.0, -4.0}, {0.0, 2.0}});
  EXPECT_THAT(x.vector_norm(2, 1), HasValues({5, 2}));
  EXPECT_THAT(x.vector_norm(1), HasValues({9}));
  EXPECT_THAT(x.vector_norm(0), HasValues({3}));
  EXPECT_THAT(x.vector_norm(-kInf, 0, true), IsNear(tensor({{0, 2}})));
  EXPECT_THAT(x.vector_norm(-1, 1), HasValues({12.0 / 7, 0}, 1e-6));
  EXPECT_THAT((x * 1000).to(DType::Float16).vector_norm(2, 1), HasValues({5000, 2000}));
  EXPECT_FAILS(arange(3).vector_norm(), DType, "must be floating or complex");
  EXPECT_FAILS(x.vector_norm(2, {}, false, {DType::Float16}), DType, "or a wider one");
  EXPECT_FAILS(empty({0}).vector_norm(-1), Shape, "negative order");
}

TEST(Distance, HasNoSlopeAtZero) {
  const Tensor x = zeros({2, 3}, {.requires_grad = true});
  for (const double p : {0.5, 1.0, 2.0, 3.0, kInf}) {
    EXPECT_THAT(grad(x.vector_norm(p) + cdist(x, x, {p}).sum(), {x})[0], IsNear(zeros({2, 3})));
  }
  EXPECT_THAT(x.normalize(), IsNear(zeros({2, 3})));
  EXPECT_THAT(cosine_similarity(x, ones({3})), HasValues({0, 0}));
}

TEST(Distance, BetweenRows) {
  const Tensor a = tensor({{0.0, 0.0}, {3.0, 4.0}});
  const Tensor b = tensor({{3.0, 0.0}});
  EXPECT_THAT(cdist(a, b), IsNear(tensor({{3}, {4}})));
  EXPECT_THAT(cdist(a, a, {1}), HasValues({0, 7, 7, 0}));
  EXPECT_THAT(pairwise_distance(a, b), HasValues({3, 4}, 1e-5));
  EXPECT_THAT(cosine_similarity(a, b), HasValues({0, 0.6}, 1e-6));
  EXPECT_FAILS(cdist(a, b.t()), Shape, "[..., P, M] and [..., R, M]");
  EXPECT_FAILS(cdist(a, b, {-1}), Value, "p cannot be negative");
}

TEST(Cdist, InPiecesAgreesWithTheProduct) {
  const Inputs x{variable({70, 256}), variable({250, 256})};
  const Tensor pieces = cdist(x[0], x[1], {2, CdistMode::DonotUseMmForEuclidDist});
  const Tensor product = cdist(x[0], x[1]);
  EXPECT_TRUE(allclose(pieces, product));
  const Tensor upstream = randn_like(product);
  const Inputs found = grad(pieces, x, {{upstream}});
  const Inputs expected = grad(product, x, {{upstream}});
  EXPECT_TRUE(allclose(found[0], expected[0]) && allclose(found[1], expected[1]));
}

}  // namespace
}  // namespace wick
