#include "support/property.hpp"

namespace wick {
namespace {

TEST(View, AliasesExactlyWhenTheOrderAllowsIt) {
  for_all([] {
    const Shape shape{pick(1, 4), pick(1, 4), pick(1, 3), pick(1, 4)};
    const Tensor x = draw(shape, DType::Float32);
    const auto target = pick_from<Shape>({{-1},
                                          {shape[0], -1},
                                          {-1, shape[3]},
                                          {shape[1], 1, -1, shape[0]},
                                          {shape[0], shape[1] * shape[2], 1, -1}});
    const Tensor y = x.reshape(target);
    require(bits_of(y) == bits_of(x), "reshape changed the order");
    require(y.is_alias_of(x) != static_cast<bool>(fails([&] { (void)x.view(target); },
                                                        ErrorKind::Shape, "use reshape")),
            "view and reshape disagree");
  });
  EXPECT_EQ(empty({4, 6, 2}).narrow(2, 0, 1).view({8, 3}).strides(), (Shape{6, 2}));
  EXPECT_FAILS(conv2d(ones({1, 1, 3, 3}), ones({2, 1, 1, 1})).view({1, -1}), Shape,
               "(channels-last, as convolutions return): use reshape");
}

TEST(View, MovesDimensions) {
  const Tensor x = empty({2, 3, 4, 1});
  EXPECT_EQ(x.movedim({0, 1}, {2, 0}).shape(), (Shape{3, 4, 2, 1}));
  EXPECT_EQ(x.flatten(1, 2).unflatten(1, {-1, 2}).shape(), (Shape{2, 6, 2, 1}));
  EXPECT_EQ(x.squeeze({0, 3}).unsqueeze(-2).shape(), (Shape{2, 3, 1, 4}));
  EXPECT_EQ(x.expand({5, -1, 3, 4, 6}).strides(), (Shape{0, 12, 4, 1, 0}));
}

TEST(Index, IsPythons) {
  const Tensor x = arange(24).view({2, 3, 4});
  EXPECT_THAT(x.index({-1, Slice({}, {}, 2), Slice(-3, 99, 2)}),
              IsNear(tensor({{13, 15}, {21, 23}})));
  EXPECT_THAT(x.index({Ellipsis(), 1, NewAxis(), 0}), IsNear(tensor({{4}, {16}})));
  EXPECT_EQ(x.index({Slice(2, 1)}).shape(), (Shape{0, 3, 4}));
  EXPECT_THAT(x[0].index_select(1, tensor({3, 0})), HasValues({3, 0, 7, 4, 11, 8}));
  EXPECT_THAT(x[0].gather(0, tensor({{2, 0}})), HasValues({8, 1}));
  EXPECT_THAT(x[0][0].split(3)[1], HasValues({3}));
  EXPECT_THAT(cat({x[0][0].narrow(0, -1, 1), tensor({0.5})}), HasValues({3, 0.5}));
  EXPECT_THAT(stack(x[0].unbind(1)), IsNear(x[0].t()));
}

TEST(View, RefusesWhatDoesNotFit) {
  const Tensor x = empty({2, 3});
  EXPECT_FAILS(x[2], Index, "select: index 2 is out of range for dimension 0 of [2, 3]");
  EXPECT_FAILS(x.index({0, 0, 0}), Index, "3 indices are too many");
  EXPECT_FAILS(x.index({Slice(0, 2, -1)}), Value, "step must be positive");
  EXPECT_FAILS(x.narrow(1, 2, INT64_MAX), Index, "out of range");
  EXPECT_FAILS(x.view({4, -1}), Shape, "view: the shape [4, -1] cannot hold 6 elements");
  EXPECT_FAILS(x.reshape({-1, -1}), Shape, "only one size");
  EXPECT_FAILS(x.expand({4, 3}), Shape, "cannot expand [2, 3] to [4, 3]");
  EXPECT_FAILS(x.permute({0, 0}), Value, "comes twice");
  EXPECT_FAILS(x.index_select(0, tensor({-1})), Index, "index_select: index -1 is out of range");
  EXPECT_FAILS(x.gather(0, ones({1, 1})), DType, "must be int64 or int32");
  EXPECT_FAILS(cat({x, x.t()}), Shape, "cannot join [2, 3] and [3, 2]");
}

TEST(Layout, OutputsKeepTheirInputsStrideOrder) {
  const Tensor x = randn({2, 4, 4, 3}).movedim(-1, 1);
  const Tensor bias = ones({3, 1, 1});
  for (const Tensor& y : {x.exp(), bias + x, 2 * x, x.clone(), x.to(DType::Float64), zeros_like(x),
                          x.softmax(2), x.narrow(2, 0, 3).relu(), cat({x, x}, 1), max_pool2d(x, 2),
                          batch_norm(x, {}, {}, {.training = true})}) {
    EXPECT_TRUE(y.movedim(1, -1).is_contiguous()) << y.strides();
  }
  EXPECT_TRUE(max_pool2d(x.contiguous(), 2).is_contiguous());
  EXPECT_TRUE(batch_norm(x.contiguous(), {}, {}, {.training = true}).is_contiguous());
}

TEST(Layout, SmallViewsFarIntoATensorAreLikeAnyOther) {
  // Only the pages that are written take memory.
  const Tensor far = empty({2, (int64_t{1} << 31) + 8}).narrow(1, -3, 3);
  far.copy_(tensor({{1, 2, 3}, {4, 5, 6}}));
  EXPECT_THAT(far.t().mul(2).sum(1), HasValues({10, 14, 18}));
  EXPECT_THAT(far.matmul(far.t()), HasValues({14, 32, 32, 77}));
  EXPECT_THAT(far.index_select(0, tensor({1})), HasValues({4, 5, 6}));
}

TEST(Layout, OpsReachBeyondTwoToThe31Elements) {
  const int64_t count = (int64_t{1} << 31) + 5;
  const Tensor x = ones({count}, {DType::UInt8});
  x[-2].fill_(3);
  x.add_(x);
  EXPECT_EQ(x.sum().item<int64_t>(), 2 * count + 4);
  EXPECT_EQ(x.argmax().item<int64_t>(), count - 2);
}

}  // namespace
}  // namespace wick
