// The convolutions and poolings that are composed from the 2-d kernels.
#include "support/gradient_table.hpp"

namespace wick {
namespace {

// Integers are lowered by im2col along every axis, while floats use the kernel.
TEST(Convolution, IntegersAndFloatsAgreeInEachRank) {
  const auto check = [](const Shape& input, const Shape& weight, const auto& convolve) {
    const Tensor x = randint(-4, 5, input);
    const Tensor w = randint(-4, 5, weight);
    const Tensor y = convolve(x * 1.0, w * 1.0);
    EXPECT_THAT(y, IsNear(convolve(x, w)));
    if (y.dim() > 3) {
      EXPECT_EQ(y.stride(1), 1);
    }
  };
  const ConvOptions forward{.stride = 2, .padding = 1, .dilation = 2, .groups = 2};
  const ConvTransposeOptions back{.padding = 1, .output_padding = 1, .groups = 2, .dilation = 2};
  check({2, 4, 9}, {6, 2, 3},
        [&](const Tensor& x, const Tensor& w) { return conv1d(x, w, forward); });
  check({2, 4, 5, 6, 7}, {6, 2, 2, 3, 2},
        [&](const Tensor& x, const Tensor& w) { return conv3d(x, w, forward); });
  check({2, 4, 5}, {4, 3, 3},
        [&](const Tensor& x, const Tensor& w) { return conv_transpose1d(x, w, back); });
  check({1, 4, 2, 3, 4}, {4, 3, 2, 3, 2},
        [&](const Tensor& x, const Tensor& w) { return conv_transpose3d(x, w, back); });
}

TEST(Convolution, SamePaddingPutsTheOddOneAtTheEnd) {
  const Tensor x = tensor({{1.0, 2.0, 3.0}});
  EXPECT_THAT(conv1d(x, ones({1, 1, 2}), {.same_padding = true}), HasValues({3, 5, 3}));
  EXPECT_FAILS(conv1d(x, ones({1, 1, 2}), {.stride = 2, .same_padding = true}), Value,
               "needs a stride of 1");
  EXPECT_FAILS(conv_transpose1d(x, ones({1, 1, 2}), {.output_padding = 1}), Value,
               "must be below the stride");
}

TEST(Pooling, IndicesLeadToTheValuesInEachRank) {
  const Tensor x = randn({2, 3, 5, 6, 7});
  for (const auto& [values, indices] : {max_pool3d_with_indices(x, 3, {.stride = 2, .padding = 1}),
                                        adaptive_max_pool3d_with_indices(x, {2, -1, 3})}) {
    EXPECT_THAT(x.flatten(2).gather(2, indices.flatten(2)), IsNear(values.flatten(2)));
  }
  EXPECT_THAT(max_pool3d(x, {5, 6, 7}).flatten(), IsNear(x.amax({2, 3, 4}).flatten()));
  EXPECT_THAT(adaptive_max_pool1d(tensor({{1.0, 5.0, 2.0, 3.0, 0.0}}), 3), HasValues({5, 5, 3}));
}

TEST(Pooling, IntegersStayExactBeyondWhatFloatsHold) {
  constexpr int64_t kLarge = (int64_t{1} << 60) + 1;
  const Tensor x = tensor({{kLarge, kLarge + 2, -kLarge, -kLarge - 1}});
  EXPECT_THAT(max_pool1d(x, 2).to_vector<int64_t>(), ElementsAre(kLarge + 2, -kLarge));
  EXPECT_THAT(avg_pool1d(x, 2).to_vector<int64_t>(), ElementsAre(kLarge + 1, -kLarge));
}

std::vector<GradientRow> window_rows() {
  return {
      ROW(conv1d, AlsoComplex, conv1d(x[0], x[1], {x[2], 2, 1}), {2, 5}, {2, 2, 3}, {2}),
      ROW(conv3d, Real, conv3d(x[0], x[1], {.same_padding = true}), {1, 2, 2, 3}, {2, 1, 2, 2, 2}),
      ROW(conv_transpose2d, AlsoComplex, conv_transpose2d(x[0], x[1], {x[2], 2, 1, 1}),
          {1, 2, 2, 2}, {2, 1, 3, 2}, {1}),
      ROW(conv_transpose3d, Real, conv_transpose3d(x[0], x[1], {.stride = 2}), {1, 2, 1, 2},
          {1, 2, 3, 1, 2}),
      ROW(max_pool3d, Real, max_pool3d(x[0], 2, {.stride = 1}), {1, 3, 3, 2}),
      ROW(avg_pool3d, Real, avg_pool3d(x[0], 2, {.padding = 1, .count_include_pad = false}),
          {1, 3, 2, 2}),
      ROW(adaptive_max_pool2d, Real, adaptive_max_pool2d(x[0], {2, 4}), {2, 3, 3}),
  };
}
CHECK_GRADIENTS(Window, window_rows());

}  // namespace
}  // namespace wick
