#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelGemm = KernelTest;

/// Sizes of which one may span several blocks.
Shape pick_sizes() {
  Shape sizes{pick_size(30), pick_size(70), pick_size(30)};
  if (pick(0, 3) == 0)
    sizes = pick_from<Shape>(
        {{pick(1030, 1040), 3, 5}, {7, pick_size(420), 9}, {pick(1, 7), 17, pick_size(2200)}});
  return sizes;
}

TEST_F(KernelGemm, BatchedProductsMatchALoop) {
  for_all([] {
    const Shape sizes = pick_sizes();
    const int64_t batch = pick(1, 2);
    const DType dtype = pick(0, 9) == 0 ? DType::Int32 : pick_float_dtype();
    const auto operand = [&](int64_t rows, int64_t columns) {
      const Shape shape{pick_flag() ? batch : 1, rows, columns};
      return dtype == DType::Int32 ? scrambled(randint(-9, 9, shape, {.dtype = dtype}))
                                   : draw(shape, dtype);
    };
    const Tensor a = operand(sizes[0], sizes[2]);
    const Tensor b = operand(sizes[2], sizes[1]);
    const Array as(a);
    const Array bs(b);
    Array expected({std::max(a.size(0), b.size(0)), sizes[0], sizes[1]});
    for_each_index(expected.shape, [&](const Shape& i) {
      const double* row = &as.values[as.place({i[0], i[1], 0})];
      const double* column = &bs.values[bs.place({i[0], 0, i[2]})];
      for (int64_t k = 0; k < sizes[2]; ++k) expected.add(i, row[k] * column[k * sizes[1]]);
    });
    require_near(matmul(a, b), expected, 4);
  });
}

TEST_F(KernelGemm, EpiloguesMatchALoopWhetherOrNotTheWeightIsPrepacked) {
  for_all([] {
    const Shape sizes = pick_sizes();
    const DType dtype = pick_float_dtype();
    const Tensor x = draw({sizes[0], sizes[2]}, dtype);
    const Tensor weight = draw({sizes[1], sizes[2]}, dtype).clone();
    const LinearOptions options{pick_flag() ? draw({sizes[1]}, dtype) : Tensor(),
                                pick_flag() ? draw({sizes[0], sizes[1]}, dtype) : Tensor(),
                                pick_flag() ? Activation::ReLU : Activation::None};
    const Array xs(x);
    const Array weights(weight);
    Array expected({sizes[0], sizes[1]});
    for_each_index(expected.shape, [&](const Shape& i) {
      for (int64_t k = 0; k < sizes[2]; ++k)
        expected.add(i, xs.values[i[0] * sizes[2] + k] * weights.values[i[1] * sizes[2] + k]);
    });
    for (const Tensor& added : {options.bias, options.residual}) {
      const Array terms(added.defined() ? added : zeros({}));
      for_each_index(expected.shape, [&](const Shape& i) { expected.add(i, terms[i]); });
    }
    for (double& value : expected.values)
      value = options.activation == Activation::ReLU ? std::max(value, 0.0) : value;

    const Tensor y = linear(x, weight, options);
    require_near(y, expected, 4);
    for (int again = 0; again < 2; ++again)
      require(bits_of(linear(x, weight, options)) == bits_of(y),
              "a prepacked weight changes the result");
  });
}

TEST_F(KernelGemm, HalfWeightsGiveTheBitsOfWidenedOnes) {
  if (!test_device().is_cpu()) GTEST_SKIP() << "a GPU has products of half floats";
  for_all([] {
    const Shape sizes = pick_sizes();
    // More rows of bfloat16 go to the CPU's own instruction, which adds in another order.
    const DType dtype = sizes[0] > 4 || pick_flag() ? DType::Float16 : DType::BFloat16;
    const Tensor x = randn({sizes[0], sizes[2]}, {.dtype = dtype});
    const Tensor weight = pick_flag() ? randn({sizes[1], sizes[2]}, {.dtype = dtype})
                                      : randn({sizes[2], sizes[1]}, {.dtype = dtype}).t();
    if (weight.numel() > 0) weight[0][0].fill_(pick_flag() ? kInf : 1e-7);
    const Tensor wide = linear(x.to(DType::Float32), weight.to(DType::Float32));
    require(bits_of(linear(x, weight)) == bits_of(wide.to(dtype)), "the results differ");
  });
}

TEST_F(KernelGemm, AnEmptySumIsZero) {
  EXPECT_THAT(matmul(ones({7, 0}), ones({0, 2})), IsNear(zeros({7, 2})));
  EXPECT_THAT(linear(ones({1, 0}), ones({2, 0}), {.bias = tensor({3.0, 4.0})}), HasValues({3, 4}));
  EXPECT_EQ(matmul(ones({0, 3}), ones({3, 2})).shape(), (Shape{0, 2}));
  for (const DType dtype : {DType::Float16, DType::BFloat16, DType::Complex64}) {
    for (const int64_t columns : {1, 2, 40}) {
      for (const Tensor& b : {ones({0, columns}, {dtype}), ones({columns, 0}, {dtype}).t()})
        EXPECT_EQ(matmul(ones({7, 0}, {dtype}), b).count_nonzero().item<int64_t>(), 0);
    }
  }
}

TEST_F(KernelGemm, ComplexProductsMatchFourRealOnes) {
  for_all([] {
    const Shape sizes{pick(1, 2), pick_size(40), pick_size(40), pick_size(40)};
    const auto integers = [&](int rows, int columns) {
      return randint(-9, 10, {sizes[0], sizes[rows], sizes[columns]}).to(DType::Float32);
    };
    const std::array a{integers(1, 2), integers(1, 2)};
    const std::array b{integers(3, 2).transpose(1, 2), integers(2, 3)};
    const Tensor y = matmul(complex(a[0], a[1]), complex(b[0], b[1]));
    require_near(real(y), Array(matmul(a[0], b[0]) - matmul(a[1], b[1])), 0);
    require_near(imag(y), Array(matmul(a[0], b[1]) + matmul(a[1], b[0])), 0);
  });
}

}  // namespace
}  // namespace wick
