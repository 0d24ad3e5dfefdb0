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

  // These inputs are whole steps of int8 once they are scaled, so the product does not round them.
  const Tensor steps = randint(-127, 128, {3, 40});
  for (const int64_t block_start : {0, 32}) steps.select(1, block_start).fill_(127);
  const Tensor x = (steps / (127 * layer.input_scale)).requires_grad_();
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

class QuantizeBlocks : public testing::Test {
 protected:
  static nn::Sequential tied_model(DType dtype = DType::Float32) {
    nn::Sequential model{nn::Embedding(70, 256), nn::LayerNorm(256),
                         Linear(256, 96),        Linear(96, 40),
                         Linear(40, 256),        Linear(256, 70, {.bias = false})};
    model.set_parameter("5.weight", model.get_parameter("0.weight"));
    model.to(Device::cpu(), dtype);
    return model;
  }

  const Tensor ids = tensor({3, 69, 31}).to(Device::cpu());
};

TEST_F(QuantizeBlocks, EachLayerTakesTheFormatThatFitsItsRowsAndTiesHold) {
  nn::Sequential model = tied_model(DType::BFloat16);
  const Tensor before = model(ids).detach().to(DType::Float32);
  model.quantize(BlockFormat::Q5_K);
  const StateDict state = model.state_dict();
  EXPECT_EQ(state.at("0.weight_q5_k").shape(), (Shape{70, 176}));
  EXPECT_TRUE(state.at("5.weight_q5_k").is_alias_of(state.at("0.weight_q5_k")));
  EXPECT_EQ(state.at("3.weight_q5_1").shape(), (Shape{40, 3 * 24}));
  EXPECT_EQ(state.at("4.weight").dtype(), DType::Float32);
  EXPECT_EQ(dynamic_cast<Linear&>(model.get_submodule("3")).in_features(), 96);
  EXPECT_EQ(dynamic_cast<nn::Embedding&>(model.get_submodule("0")).embedding_dim(), 256);
  // Five bits leave an error of about 4% in each of four layers.
  EXPECT_LT(((model(ids) - before).square().sum() / before.square().sum()).item<double>(), 0.01);
}

TEST_F(QuantizeBlocks, AStateLoadsOnlyIntoATwinOfTheSameFormat) {
  nn::Sequential model = tied_model();
  model.quantize(BlockFormat::Q4_0);
  nn::Sequential twin = tied_model();
  twin.quantize(BlockFormat::Q4_0);
  twin.load_state_dict(model.state_dict());
  EXPECT_EQ(bits_of(twin(ids).detach()), bits_of(model(ids).detach()));
  nn::Sequential other = tied_model();
  other.quantize(BlockFormat::IQ4_NL);
  EXPECT_FAILS(other.load_state_dict(model.state_dict()), Value, R"(lacks "0.weight_iq4_nl")");
}

TEST_F(QuantizeBlocks, AWeightThatNoBlockHoldsLeavesTheModelAsItWas) {
  for (const double bad : {kInf, 1e5, kNaN}) {
    nn::Sequential model = tied_model();
    model.get_parameter("3.weight").detach()[1][2].fill_(bad);
    EXPECT_FAILS(model.quantize(BlockFormat::Q8_0), Value,
                 R"("3.weight" has a value of magnitude)");
    EXPECT_TRUE(model.buffers().empty());
  }
}

TEST_F(QuantizeBlocks, LoraTrainsOnTopOfFrozenBlocks) {
  nn::Sequential model = tied_model();
  model.quantize(BlockFormat::Q4_K);
  const Tensor blocks = model.state_dict().at("2.weight_q4_k").clone();
  nn::add_lora(model, {.target_modules = {"2", "3"}});
  optim::Adam adam(model.parameters(), {.lr = 3e-3});
  const auto loss = [&] { return cross_entropy(model(ids), ids.flip(0)); };
  const auto first = loss().item<double>();
  for (int step = 0; step < 40; ++step) {
    adam.zero_grad();
    loss().backward();
    adam.step();
  }
  EXPECT_LT(loss().item<double>(), first / 20);
  EXPECT_TRUE(equal(model.state_dict().at("2.weight_q4_k"), blocks));
  EXPECT_FAILS(nn::merge_lora(model), DType, R"("2" is quantized)");
}

}  // namespace
}  // namespace wick
