// The kernels that go along a line in order: scans, sorts, searches and scatters.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelOrder = KernelTest;

/// Lines along dimension 1. The long ones span several levels of a GPU's chunks.
Shape pick_lines() {
  return pick(0, 14) == 0 ? Shape{2, 1100, 2} : Shape{pick(1, 3), pick_size(110), pick_size(66)};
}

/// Small integers, so that there are ties. Floats get a NaN and a negative zero.
Tensor draw_with_ties(const Shape& shape) {
  const DType dtype =
      pick_flag() ? pick_float_dtype() : pick_from<DType>({DType::Int8, DType::Int64});
  const Tensor x = randint(-9, 9, shape, {.dtype = dtype});
  if (is_floating_point(dtype))
    x.masked_fill_(x == 5, -0.0).flatten()[pick(0, x.numel() - 1)].fill_(kNaN);
  return scrambled(x);
}

bool is_below(double a, double b) { return a < b || (!std::isnan(a) && std::isnan(b)); }

TEST_F(KernelOrder, SumsAndProductsMatchALoop) {
  for_all([] {
    const Shape shape = pick_lines();
    const Tensor x = scrambled((randn(shape) * 0.05 + 1).to(pick_float_dtype()));
    const Array xs(x);
    Array sums(shape);
    Array products(shape);
    for_each_index(shape, [&](const Shape& i) {
      const Shape before{i[0], i[1] - 1, i[2]};
      sums.add(i, xs[i] + (i[1] > 0 ? sums[before] : 0));
      products.add(i, xs[i] * (i[1] > 0 ? products[before] : 1));
    });
    // Float64 has nothing wider to be carried in.
    const double roundings = x.dtype() == DType::Float64 ? 100 : 1;
    require_near(cumsum(x, 1), sums, roundings);
    require_near(cumprod(x, 1), products, roundings);
  });
}

TEST_F(KernelOrder, RunningExtremesAreTheLastOfEqualsAndNaNWins) {
  for_all([] {
    const Tensor x = draw_with_ties(pick_lines());
    const double sign = pick_flag() ? 1 : -1;
    const Array xs(x);
    Array positions(x.shape());
    for_each_index(x.shape(), [&](const Shape& i) {
      const auto best = static_cast<int64_t>(i[1] > 0 ? positions[{i[0], i[1] - 1, i[2]}] : 0);
      positions.add(i, static_cast<double>(
                           is_below(sign * xs[i], sign * xs[{i[0], best, i[2]}]) ? best : i[1]));
    });
    const auto [values, indices] = sign > 0 ? cummax(x, 1) : cummin(x, 1);
    require_near(indices, positions, 0);
    require_near(values, Array(gather(x, 1, indices)), 0);
  });
}

TEST_F(KernelOrder, SortsAreStableAndSearchesAgreeWithThem) {
  for_all([] {
    const Shape shape{pick(1, 4), pick(0, 9) == 0 ? 700 : pick_size(130)};
    const Tensor x = pick_flag() ? draw_with_ties(shape) : draw(shape, pick_float_dtype());
    const bool descending = pick_flag();
    const Array xs(x);
    Array order(shape);
    Array below(shape);
    for (int64_t row = 0; row < shape[0]; ++row) {
      const auto at = [&](double i) { return xs[{row, static_cast<int64_t>(i)}]; };
      const std::span line(order.values.begin() + row * shape[1], shape[1]);
      std::iota(line.begin(), line.end(), 0);
      std::ranges::stable_sort(line, [&](double a, double b) {
        return descending ? is_below(at(b), at(a)) : is_below(at(a), at(b));
      });
      const std::span values(xs.values.begin() + row * shape[1], shape[1]);
      for (int64_t i = 0; i < shape[1]; ++i) {
        below.add({row, i}, static_cast<double>(std::ranges::count_if(
                                values, [&](double v) { return is_below(v, values[i]); })));
      }
    }
    const Tensor indices = argsort(x.t(), 0, {descending}).t();
    require_near(indices, order, 0);
    const int64_t k = pick(0, std::min<int64_t>(shape[1], 20));
    require(equal(topk(x, k, 1, {descending}).indices, indices.narrow(1, 0, k)),
            "topk is not the head of the sort");
    require_near(searchsorted(sort(x).values, x), below, 0);
  });
}

TEST_F(KernelOrder, ScattersTakeTheirTermsInOrder) {
  for_all([] {
    const Shape terms{pick_size(70), pick_size(140)};
    const Shape shape{pick(1, 5), terms[1]};
    const Tensor x = draw_with_ties(shape);
    const Tensor src = scrambled(randint(-1, 2, terms, {.dtype = x.dtype()}));
    const Tensor index = randint(0, shape[0], {terms[0], pick_flag() ? 1 : terms[1]}).expand(terms);
    const Array given(src);
    const Array places(index);
    const auto expected = [&](double (*combine)(double, double)) {
      Array y(x);
      for_each_index(terms, [&](const Shape& i) {
        double& element = y.values[y.place({static_cast<int64_t>(places[i]), i[1]})];
        element = combine(element, given[i]);
      });
      return y;
    };
    require_near(scatter(x, 0, index, src), expected([](double, double b) { return b; }), 0);
    require_near(scatter_add(x, 0, index, src), expected([](double a, double b) { return a + b; }),
                 0);
    require_near(scatter_reduce(x, 0, index, src, ScatterReduction::Prod),
                 expected([](double a, double b) { return a * b; }), 0);
    require_near(scatter_reduce(x, 0, index, src, ScatterReduction::Amin),
                 expected([](double a, double b) { return b < a ? b : a; }), 0);
  });
}

}  // namespace
}  // namespace wick
