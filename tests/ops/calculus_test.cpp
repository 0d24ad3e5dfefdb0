// Integrals and derivatives of samples.
#include "support/gradient_table.hpp"

namespace wick {
namespace {

TEST(Calculus, TrapezoidsAreExactOnALine) {
  const Tensor points = tensor({0, 1, 3});
  EXPECT_THAT(trapezoid(2 * points, points), HasValues({9}));
  EXPECT_THAT(cumulative_trapezoid(2 * points, points), HasValues({1, 9}));
  EXPECT_THAT(trapezoid(arange(4), 0, {.dx = 2}), HasValues({9}));
  EXPECT_THAT(cumulative_trapezoid(arange(3)), HasValues({0.5, 2}));
  EXPECT_THAT(trapezoid(ones({2, 0})), HasValues({0, 0}));
  EXPECT_THAT(trapezoid(ones({2, 1})), HasValues({0, 0}));
}

TEST(Calculus, DifferencesOfTheSecondOrderAreExactOnAParabola) {
  const Tensor squares = square(arange(4));
  EXPECT_THAT(gradient(squares)[0], HasValues({1, 2, 4, 5}));
  EXPECT_THAT(gradient(squares, {}, {.spacing = 2, .edge_order = 2})[0], HasValues({0, 1, 2, 3}));
  const Tensor points = tensor({0, 1, 4, 6});
  // Float32 could not tell these points apart.
  const Tensor times = points + (int64_t{1} << 40);
  EXPECT_THAT(gradient_at(square(points), {times}, {}, {.edge_order = 2})[0],
              HasValues({0, 2, 8, 12}, 1e-6));
}

TEST(Calculus, ErrorsNameTheCause) {
  const Tensor x = ones({2, 3});
  EXPECT_FAILS(trapezoid(x, ones({2})), Shape, "3 samples along dimension 1");
  EXPECT_FAILS(gradient(x, {}, {.edge_order = 2}), Shape, "needs 3 samples along dimension 0");
  EXPECT_FAILS(gradient(x, 1, {.spacing = {1, 2}}), Value, "there must be one spacing");
  EXPECT_FAILS(gradient_at(x, {ones({2})}), Value, "coordinates for each of 2 dimensions");
}

std::vector<GradientRow> calculus_rows() {
  return {
      ROW(trapezoid, AlsoComplex, trapezoid(x[0], x[1], 0) + trapezoid(x[0], 0), {3, 2}, {3}),
      ROW(cumulative_trapezoid, Real, cumulative_trapezoid(x[0], x[1]), {2, 3}, {1, 3}),
      ROW(gradient, AlsoComplex, stack(gradient(x[0], {}, {.edge_order = 2})), {3, 4}),
      ROW(gradient_at, Positive, gradient_at(x[0], {cumsum(x[1], 0)}, 1)[0], {2, 4}, {4}),
  };
}
CHECK_GRADIENTS(Calculus, calculus_rows());

}  // namespace
}  // namespace wick
