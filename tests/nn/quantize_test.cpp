#include "support/testing.hpp"

namespace wick {
namespace {

using nn::Linear;

TEST(Quantize, EachWeightMovesByAtMostHalfAStepOfItsRowAndColumn) {
  Linear layer(40, 9);
  // Columns of very different sizes, and a row and a column of zeros.
  const Tensor weight = layer.weight.detach().mul_(logspace(-4, 2, 40));
  weight[3].zero_();
  weight.select(1, 7).zero_();
  layer.quantize();
  ASSERT_EQ(layer.weight.dtype(), DType::Int8);
  const Tensor restored = layer.weight * layer.output_scale.unsqueeze(1) * layer.input_scale;
  const Tensor allowed = weight.abs().amax(0) * (0.5001 / 127);
  EXPECT_TRUE(((restored - weight).abs() <= allowed).all().item<bool>());

  const Tensor x = randn({3, 40}, {.requires_grad = true});
  const Tensor expected = linear(x, restored, {layer.bias});
  EXPECT_THAT(layer(x), IsNear(expected, 1e-4));
  EXPECT_THAT(grad({layer(x).sum()}, {x})[0], IsNear(grad({expected.sum()}, {x})[0], 1e-4));
  const NoGrad no_grad;
  EXPECT_THAT(layer(x), IsNear(expected, 1e-4));
}

TEST(Quantize, ATiedTableStaysAndTheStateLoadsIntoAQuantizedTwin) {
  const auto make = [] {
    nn::Sequential model{nn::Embedding(6, 4), Linear(4, 6, {.bias = false})};
    model.set_parameter("1.weight", model.get_parameter("0.weight"));
    model.quantize();
    return model;
  };
  nn::Sequential model = make();
  model.quantize();
  EXPECT_EQ(model.parameters().size(), 1);
  EXPECT_EQ(model.get_parameter("0.weight").dtype(), DType::Float32);
  nn::Sequential twin = make();
  twin.load_state_dict(model.state_dict());
  EXPECT_THAT(twin(tensor({1, 5})), IsNear(model(tensor({1, 5}))));
}

TEST(Quantize, RefusesWhatItCannotKeep) {
  Linear layer(2, 2);
  EXPECT_FAILS(layer.quantize(DType::Int16), DType, "quantize: the dtype must be int8, not int16");
  layer.weight.detach()[0].fill_(kInf);
  EXPECT_FAILS(layer.quantize(), Value, "has values that are not finite");
  EXPECT_EQ(layer.weight.dtype(), DType::Float32);
  layer.weight.detach().fill_(1);
  layer.quantize();
  EXPECT_FAILS(layer(ones({1})), Shape, "has 1 features, but the weight [2, 2] takes 2");
  EXPECT_FAILS(linear_int8(ones({2}), ones({2, 2}), ones({2})), DType, "the weight must be int8");
  EXPECT_FAILS(linear_int8(ones({2}), layer.weight, ones({3})), Shape, "the scale must be [2]");
}

}  // namespace
}  // namespace wick
