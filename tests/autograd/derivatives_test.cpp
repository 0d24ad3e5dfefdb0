#include "support/testing.hpp"

namespace wick {
namespace {

class Derivatives : public testing::Test {
 protected:
  using Tensors = std::vector<Tensor>;

  static Tensor doubles(const std::vector<double>& values) {
    return tensor(values).to(DType::Float64);
  }
  static Tensor cube(const Tensor& x) { return x * x * x; }
  static Tensor sum_of_cubes(const Tensor& x) { return cube(x).sum(); }
  /// The second output does not depend on the second input.
  static Tensors product_and_sum(const Tensors& at) { return {at[0] * at[1], at[0].sum()}; }
};

TEST_F(Derivatives, TheJacobianOfALinearMapIsItsMatrix) {
  const Tensor matrix = randn({3, 4}, {.dtype = DType::Float64});
  const auto map = [&](const Tensor& x) { return mv(matrix, x.flatten()); };
  EXPECT_THAT(jacobian(map, variable({2, 2})), IsNear(matrix.view({3, 2, 2}), 1e-15));
}

TEST_F(Derivatives, ThereIsABlockForEachOutputAndInput) {
  const auto blocks = jacobian(product_and_sum, {doubles({2, 3}), doubles({5, 7})});
  ASSERT_EQ(blocks.size(), 2U);
  EXPECT_THAT(blocks[0], ElementsAre(HasValues({5, 0, 0, 7}), HasValues({2, 0, 0, 3})));
  EXPECT_THAT(blocks[1], ElementsAre(HasValues({1, 1}), HasValues({0, 0})));
}

TEST_F(Derivatives, TheHessianHasTheMixedDerivatives) {
  const auto function = [](const Tensors& at) { return (at[0].square() * at[1]).sum(); };
  const auto blocks = hessian(function, {doubles({3}), doubles({5})});
  EXPECT_THAT(blocks[0], ElementsAre(HasValues({10}), HasValues({6})));
  EXPECT_THAT(blocks[1], ElementsAre(HasValues({6}), HasValues({0})));
}

TEST_F(Derivatives, ProductsAgreeWithTheJacobian) {
  const Tensor matrix = randn({3, 4}, {.dtype = DType::Float64});
  const auto layer = [&](const Tensor& x) { return tanh(mv(matrix, x)); };
  const Tensor x = variable({4}).detach();
  const Tensor expected = (1 - layer(x).square()).unsqueeze(1) * matrix;
  const Tensor left = variable({3}).detach();
  const Tensor right = variable({4}).detach();
  EXPECT_THAT(vjp(layer, x, left).product, IsNear(mv(expected.t(), left), 1e-13));
  const auto [output, product] = jvp(layer, x, right);
  EXPECT_THAT(product, IsNear(mv(expected, right), 1e-13));
  EXPECT_THAT(output, IsNear(layer(x)));
  EXPECT_FALSE(output.requires_grad() || product.requires_grad());
}

TEST_F(Derivatives, OneNumberNeedsNoVector) {
  EXPECT_THAT(vjp(sum_of_cubes, doubles({1, 2})).product, HasValues({3, 12}));
  EXPECT_THAT(jvp(cube, doubles({2})).product, HasValues({12}));
  EXPECT_FAILS(vjp(cube, doubles({1, 2})), Value, "vjp: v has 0 tensors for 1 outputs");
  EXPECT_FAILS(jvp(cube, doubles({1, 2}), doubles({1})), Shape, "v is [1] for input 0");
}

TEST_F(Derivatives, TheyWorkUnderNoGradAndLeaveGradientsAlone) {
  const Tensor weight = doubles({2}).requires_grad_();
  const Tensor x = doubles({3}).requires_grad_();
  int calls = 0;
  const auto function = [&](const Tensor& at) {
    ++calls;
    return weight * cube(at);
  };
  const NoGrad no_grad;
  EXPECT_THAT(hessian(function, x), HasValues({36}));
  EXPECT_EQ(calls, 1);
  EXPECT_FALSE(is_grad_enabled() || weight.grad().defined() || x.grad().defined());
}

TEST_F(Derivatives, AnInputThatIsGivenTwiceOrCapturedCountsOnce) {
  const Tensor x = doubles({3}).requires_grad_();
  const auto function = [&](const Tensors& at) { return Tensors{at[0] * at[1].square() * x}; };
  for (const bool create_graph : {false, true}) {
    EXPECT_THAT(jacobian(function, {x, x}, {create_graph})[0],
                ElementsAre(HasValues({27}), HasValues({54})));
  }
}

TEST_F(Derivatives, WithCreateGraphTheResultsHaveRightGradients) {
  const Tensors at{variable({3}), variable({3})};
  const DerivativeOptions again{.create_graph = true};
  gradcheck([&](const Tensors& x) { return jacobian(cube, x[0], again) * x[1]; }, at);
  gradcheck([&](const Tensors& x) { return hessian(sum_of_cubes, x[0], again) * x[1]; }, at);
  gradcheck([&](const Tensors& x) { return vjp(cube, x[0], x[1], again).product; }, at);
  gradcheck([&](const Tensors& x) { return jvp(cube, x[0], x[1], again).product; }, at);
  EXPECT_FALSE(jacobian(cube, at[0]).requires_grad());
}

TEST_F(Derivatives, StrictRefusesAnIndependentPair) {
  const Tensors at{doubles({2}), doubles({5})};
  EXPECT_FAILS(jacobian(product_and_sum, at, {.strict = true}), Autograd, "output 1 by input 1");
  const auto constant = [](const Tensor& x) { return x.detach(); };
  EXPECT_THAT(jvp(constant, at[0]).product, HasValues({0}));
  EXPECT_FAILS(jvp(constant, at[0], {}, {.strict = true}), Autograd, "depends on no input");
}

TEST_F(Derivatives, EmptyTensorsGiveEmptyBlocks) {
  EXPECT_EQ(jacobian(cube, zeros({0, 2})).shape(), Shape({0, 2, 0, 2}));
  EXPECT_EQ(jacobian(sum_of_cubes, zeros({0})).shape(), Shape({0}));
}

TEST_F(Derivatives, BadFunctionsAndInputsAreNamed) {
  EXPECT_FAILS(jacobian(cube, tensor({1, 2})), DType, "jacobian: input 0 must be floating");
  EXPECT_FAILS(jacobian(cube, ones({1}, {DType::Complex64})), DType, "use view_as_real");
  EXPECT_FAILS(hessian(cube, doubles({1, 2})), Shape, "must return one real number");
  EXPECT_FAILS(hessian(UnaryTensorFunction(), doubles({1})), Value, "the function is empty");
  EXPECT_FAILS(vjp([](const Tensor&) { return Tensor(); }, doubles({1})), Value, "no undefined");
}

}  // namespace
}  // namespace wick
