#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelReduce = KernelTest;

Shape pick_reduced_shape() {
  if (pick(0, 14) == 0) return pick_from<Shape>({{70'001}, {2, 66'000}, {9000, 17}, {70, 1030}});
  Shape shape;
  for (int64_t rank = pick(1, 4); rank > 0; --rank)
    shape.insert(shape.begin() + pick(0, std::ssize(shape)), pick_size(shape.empty() ? 150 : 6));
  return shape;
}

TEST_F(KernelReduce, SumsAndMaximaOverAnyDimensionsMatchALoop) {
  for_all([] {
    const Shape shape = pick_reduced_shape();
    const Tensor x = pick(0, 5) == 0 ? scrambled(randint(-100, 100, shape, {.dtype = DType::Int8}))
                                     : draw(shape, pick_float_dtype());
    Shape dims;
    Shape kept = shape;
    for (int64_t dim = 0; dim < x.dim(); ++dim) {
      if (!pick_flag() && (dim + 1 < x.dim() || !dims.empty())) continue;
      dims.push_back(dim);
      kept[dim] = 1;
    }
    const Array xs(x);
    Array sums(kept);
    Array maxima(full(kept, -kInf));
    for_each_index(shape, [&](const Shape& i) {
      sums.add(i, xs[i]);
      maxima.values[maxima.place(i)] = std::max(maxima[i], xs[i]);
    });
    require_near(x.sum(dims, true), sums, 4);
    require_near(x.amax(dims, true), maxima, 0);
  });
}

TEST_F(KernelReduce, ExtremesAreTheFirstOfEqualsAndNaNWins) {
  for_all([] {
    const Shape shape = pick_reduced_shape();
    Tensor x = randint(-40, 40, shape, {.dtype = pick_float_dtype()});
    x = scrambled(pick_flag() ? x : x.masked_fill(x == 7, kNaN));
    const int64_t dim = pick(0, x.dim() - 1);
    const double sign = pick_flag() ? 1 : -1;
    Shape kept = shape;
    kept[dim] = 1;
    const Array xs(x);
    Array values(kept);
    Array indices(kept);
    for_each_index(shape, [&](const Shape& i) {
      if (i[dim] > 0 && (std::isnan(values[i]) || sign * xs[i] <= sign * values[i])) return;
      values.values[values.place(i)] = xs[i];
      indices.values[indices.place(i)] = static_cast<double>(i[dim]);
    });
    const ValuesIndices found = sign > 0 ? x.max(dim, true) : x.min(dim, true);
    require_near(found.values, values, 0);
    require_near(found.indices, indices, 0);
    require_near(sign > 0 ? x.argmax(dim, true) : x.argmin(dim, true), indices, 0);
  });
}

TEST_F(KernelReduce, SoftmaxMatchesALoop) {
  for_all([] {
    const Tensor x =
        draw({pick_size(5), pick_size(pick_flag() ? 70 : 1100), pick_size(3)}, pick_float_dtype());
    const int64_t dim = pick(0, 2);
    Shape kept = x.shape();
    kept[dim] = 1;
    const Array xs(x);
    Array totals(kept);
    for_each_index(x.shape(), [&](const Shape& i) { totals.add(i, std::exp(xs[i])); });
    Array probabilities(x.shape());
    Array logarithms(x.shape());
    for_each_index(x.shape(), [&](const Shape& i) {
      probabilities.add(i, std::exp(xs[i]) / totals[i]);
      for (const double term : {xs[i], -std::log(totals[i]), 1.0, -1.0}) logarithms.add(i, term);
    });
    require_near(x.softmax(dim), probabilities, 20);
    require_near(x.log_softmax(dim), logarithms, 8);
  });
}

TEST_F(KernelReduce, SoftmaxOfOnlyMinusInfinityIsNaNInBodyAndTail) {
  for (const int64_t length : {127, 128}) {
    EXPECT_THAT(full({length}, -kInf).softmax(0), HasValues(std::vector(length, kNaN)));
  }
  EXPECT_THAT(tensor({-kInf, 1000.0, 1000.0}).softmax(0), HasValues({0, 0.5, 0.5}));
}

TEST_F(KernelReduce, AnInfinityMakesItsWholeSoftmaxNaN) {
  for (const int64_t length : {3, 100}) {
    const Tensor x = zeros({length, length});
    x.diagonal().fill_(kInf);
    for (const int64_t dim : {0, 1}) {
      EXPECT_THAT(softmax(x, dim), IsNear(x * kNaN));
      EXPECT_THAT(log_softmax(x, dim), IsNear(x * kNaN));
    }
  }
}

TEST_F(KernelReduce, LongSumsStayAccurateAlongEveryAxis) {
  const Tensor x = rand({1 << 20, 5}) + 1000;
  for (const Tensor& view : {x, x.t().contiguous().t()}) {
    const Tensor exact = view.to(DType::Float64).sum(0);
    EXPECT_THAT(view.sum(0) / exact, HasValues({1, 1, 1, 1, 1}, 0x1p-23));
    EXPECT_THAT(view.sum() / exact.sum(), HasValues({1}, 0x1p-23));
  }
  EXPECT_THAT(ones({100'000}, {DType::BFloat16}).mean(), HasValues({1}));
}

TEST_F(KernelReduce, VariancesDoNotCancel) {
  const Tensor x = randn({4096, 3}) + 1e6;
  const Tensor exact = (x.to(DType::Float64) - 1e6).var(0);
  EXPECT_THAT(x.var(0), IsNear(exact, 3e-7));
  const Tensor running_var = zeros({3});
  (void)batch_norm(x, zeros({3}), running_var, {.training = true, .momentum = 1});
  EXPECT_THAT(running_var, IsNear(exact, 3e-7));
}

// These reduce a formula of their inputs, which is never stored.
TEST_F(KernelReduce, NormsAndSumsOfTermsMatchALoop) {
  for_all([] {
    const Shape shape = pick_reduced_shape();
    // The loop's own sum of many positive doubles is too inexact to judge float64.
    const bool wide = pick_flag() && shape.numel() < 200;
    const Tensor x = draw(shape, wide ? DType::Float64 : DType::Float32);
    const int64_t dim = pick(0, x.dim() - 1);
    Shape kept = shape;
    kept[dim] = 1;
    const Array xs(x);
    const auto sum_of = [&](double (*term)(double)) {
      Array sums(kept);
      for_each_index(shape, [&](const Shape& i) { sums.add(i, term(xs[i])); });
      return sums;
    };
    require_near(vector_norm(x, 1, dim, true), sum_of(std::fabs), 4);
    require_near(vector_norm(x, 2, dim, true).square(), sum_of([](double v) { return v * v; }), 6);
    require_near(logsumexp(x, dim, true).exp(), sum_of(std::exp), 16);
    require_near(nansum(x.masked_fill(x > 1, kNaN), dim, true),
                 sum_of([](double v) { return v > 1 ? 0 : v; }), 4);
  });
}

TEST_F(KernelReduce, TheGradientOfABroadcastFactorMatchesALoop) {
  for_all([] {
    const Shape shape = pick_reduced_shape();
    Shape kept = shape;
    for (int64_t& size : kept) size = pick_flag() ? 1 : size;
    const Tensor x = draw(shape, DType::Float32);
    const Tensor factor = draw(kept, DType::Float32).requires_grad_();
    const Tensor upstream = draw(shape, DType::Float32);
    const Array xs(x);
    const Array ups(upstream);
    Array expected(kept);
    for_each_index(shape, [&](const Shape& i) { expected.add(i, xs[i] * ups[i]); });
    require_near(grad(x * factor, {factor}, {{upstream}})[0], expected, 4);
  });
}

TEST_F(KernelReduce, ProductsMatchALoop) {
  for_all([] {
    const Shape shape = pick_reduced_shape();
    // Powers of two multiply exactly, and so few of them cannot overflow.
    const Tensor powers = (rand(shape) * shape.numel() < 20) * randint(-2, 3, shape);
    const Tensor x = scrambled(
        (exp2(powers) * sign(randn(shape))).to(pick_flag() ? DType::Float32 : DType::Float64));
    const int64_t dim = pick(0, x.dim() - 1);
    Shape kept = shape;
    kept[dim] = 1;
    const Array xs(x);
    Array products(ones(kept));
    for_each_index(shape, [&](const Shape& i) { products.values[products.place(i)] *= xs[i]; });
    require_near(x.prod(dim, true), products, 0);
  });
}

}  // namespace
}  // namespace wick
