#include "support/testing.hpp"

namespace wick {
namespace {

struct Model : nn::Module {
  Model() {
    heads.set("words", nn::Linear(2, 1000));
    heads.set("tags", nn::Linear(2, 3));
    heads.at("words").weight = tokens.weight;
  }

  void members(nn::Members& member) override {
    member("tokens", tokens);
    member("blocks", blocks);
    member("heads", heads);
    member("gains", gains);
  }

  nn::Embedding tokens{1000, 2};
  nn::ModuleList<> blocks{nn::BatchNorm1d(2), nn::ReLU()};
  nn::ModuleDict<nn::Linear> heads;
  nn::ParameterList gains{ones({2}), ones({})};
};

TEST(Containers, ListsAndDictsNameAndYieldTheirEntries) {
  Model model;
  EXPECT_THAT(model.heads.keys(), ElementsAre("words", "tags"));
  EXPECT_TRUE(model.get_parameter("heads.words.weight").is_same(model.tokens.weight));
  EXPECT_TRUE(model.get_parameter("gains.1").is_same(model.gains[-1]));
  Tensor x = tensor({{1.0F, 5.0F}, {3.0F, 1.0F}});
  for (const nn::Layer& block : model.blocks) x = block(x);
  EXPECT_THAT(x, HasValues({0, 1, 1, 0}, 1e-4));
  EXPECT_TRUE((nn::ParameterDict{{"gain", ones({1})}}).at("gain").requires_grad());

  EXPECT_FAILS(model.blocks[2], Index, "there is no entry 2 among 2");
  EXPECT_FAILS(model.heads.at("none"), Value, R"(there is no entry "none")");
  EXPECT_FAILS(model.heads.set("a.b", nn::Linear(1, 1)), Value, "has a dot");
  EXPECT_FAILS(model.gains.push_back(model.gains[0] * 2), Autograd, "must be a leaf");
}

TEST(Summary, CountsATiedWeightOnceAndFrozenOnesApart) {
  Model model;
  model.heads.at("tags").requires_grad_(false);
  EXPECT_EQ(model.summary(),
            "name         kind           parameters\n"
            "tokens       Embedding           2,000\n"
            "blocks.0     BatchNorm1d             4\n"
            "blocks.1     ReLU                    0\n"
            "heads.words  Linear              1,000  tied\n"
            "heads.tags   Linear                  9  frozen\n"
            "gains        ParameterList           3\n"
            "3,016 parameters: 3,007 trainable, 9 frozen\n");
}

TEST(Module, SetParameterRefusesWhatCannotStandThere) {
  nn::Linear layer(2, 3);
  EXPECT_FAILS(layer.set_parameter("bias", zeros({2})), Shape, R"("bias" is [3], so [2] cannot)");
  EXPECT_FAILS(layer.set_parameter("bias", layer.bias * 2), Autograd, "must be a leaf");
  EXPECT_FAILS(layer.get_parameter("gain"), Value, R"(no parameter "gain")");
}

// Were any step quadratic, this would take minutes.
TEST(Containers, HoldAHundredThousandWeightsEachInAGroupOfItsOwn) {
  constexpr int kCount = 100'000;
  const DefaultDevice host(Device::cpu());
  nn::ParameterDict model;
  for (int i = 0; i < kCount; ++i) model.set("weight_" + std::to_string(i), empty({1}));
  const std::vector<Tensor> parameters = model.parameters();
  optim::SGD optimizer({parameters[0]});
  for (int i = 1; i < kCount; ++i) optimizer.add_param_group({parameters[i]});
  EXPECT_EQ(optimizer.parameters().size(), kCount);
  EXPECT_TRUE(model.contains("weight_99999"));
  EXPECT_TRUE(model.load_state_dict(model.state_dict()).missing_keys.empty());
}

}  // namespace
}  // namespace wick
