// The files under v1/ and v2/ are formats that users have stored. They must never be written again.
#include "support/testing.hpp"

namespace wick {
namespace {

const std::filesystem::path kFirst = std::filesystem::path(WICK_TESTS_FOLDER) / "stored/v1";

/// One of each thing that has a state.
struct Training {
  nn::Sequential model{nn::Linear(3, 2), nn::BatchNorm1d(2)};
  optim::SGD sgd{model.parameters(), {.momentum = 0.9}};
  optim::AdamW adam{model.parameters(), {.amsgrad = true}};
  optim::RMSprop rms{model.parameters(), {.momentum = 0.5, .centered = true}};
  optim::Adagrad adagrad{model.parameters()};
  optim::OneCycleLR cycle{adam, 0.1, 20};
  optim::ReduceLROnPlateau plateau{sgd, {.patience = 0}};
  optim::GradScaler scaler;
  Generator generator{7};
  data::DataLoader loader{data::TensorDataset({arange(36.0).reshape({12, 3}).sin()}),
                          {.batch_size = 4, .shuffle = true}};
  StateDict own;
  std::vector<CheckpointPart> parts{{"model", model},     {"sgd", sgd},
                                    {"adam", adam},       {"rms", rms},
                                    {"adagrad", adagrad}, {"cycle", cycle},
                                    {"plateau", plateau}, {"scaler", scaler},
                                    {"loader", loader},   {"generator", generator},
                                    {"own", own}};

  /// Gives the last loss.
  double run(int steps) {
    double last = 0;
    for (auto batch = loader.begin(); steps-- > 0; ++batch) {
      if (batch == data::DataLoader::end()) batch = loader.begin();
      model.zero_grad();
      const Tensor loss = mse_loss(model((*batch)[0]), rand({4, 2}, {generator}) + rand({4, 2}));
      loss.backward();
      for (optim::Optimizer* each : std::array<optim::Optimizer*, 4>{&sgd, &adam, &rms, &adagrad})
        each->step();
      cycle.step();
      plateau.step(last = loss.item<double>());
    }
    return last;
  }
};

using Stored = WithFolder;

TEST_F(Stored, ACheckpointOfFormat1LoadsWholeAndGoesOn) {
  Training training;
  load_checkpoint(kFirst / "checkpoint.safetensors", training.parts);
  save_checkpoint(folder / "again", training.parts);
  const StateDict again = load(folder / "again");
  for (const auto& [name, values] : load(kFirst / "checkpoint.safetensors"))
    EXPECT_EQ(bits_of(again.at(name)), bits_of(values)) << name;
  EXPECT_EQ(training.own.metadata.at("note"), "café");
  // What the run that wrote it went on to.
  EXPECT_NEAR(training.run(4), 0.276440, 1e-4);
}

TEST_F(Stored, Int8WeightsOfFormat1GiveTheirProduct) {
  nn::Linear layer(2, 2, {.bias = false});
  layer.quantize();
  layer.load_state_dict(load(kFirst / "int8.safetensors"));
  EXPECT_THAT(layer(eye(2, 2)), HasValues({1, 0.5, -2, 4}, 0.02));
}

TEST_F(Stored, BlocksOfFormat1GiveTheirWeights) {
  // Each sum is of a row's weights times 1, 2, 3 and so on, as the Python package gguf has them.
  const StateDict state = load(kFirst / "blocks.safetensors");
  for (const std::string name :
       {"q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q4_k", "q5_k", "q6_k", "iq4_nl"}) {
    const Tensor weight = dequantize_blocks(state.at("weight_" + name),
                                            block_format_named(name).value_or(BlockFormat::Q8_0));
    const Tensor factors = arange(1, weight.size(1) + 1, {.dtype = DType::Float64});
    EXPECT_THAT(matmul(weight.to(DType::Float64), factors), IsNear(state.at("sums_" + name), 1e-9))
        << name;
  }
}

TEST_F(Stored, ATableEncoderOfVersion2KeepsItsSpellingsApart) {
  // `wick train --spellings keep --test-share 0` wrote it, for the rows a,3.1 and A,3.10.
  const StateDict state = load(kFirst / "../v2/spellings.safetensors");
  const auto encoder = TableEncoder::from_metadata(state.metadata);
  EXPECT_THAT(encoder.classes(), ElementsAre("3.1", "3.10"));
  nn::Sequential model{nn::Linear(2, 2)};
  model.load_state_dict(state);
  const Table table = parse_table("letter,version\nA,3.10\na,3.1\n");
  EXPECT_THAT(model(encoder.features(table)).argmax(1), HasValues({1, 0}));
  EXPECT_THAT(encoder.targets(table), HasValues({1, 0}));
}

TEST_F(Stored, TheFirstReleasesFilesOfTensorsOpen) {
  for (const char* name : {"tensor.safetensors", "tensor.npy", "tensor.npz"})
    EXPECT_THAT(load(kFirst / name).at("tensor"), IsNear(tensor({{1.0, -2.0}, {0.5, 4.0}})));
}

}  // namespace
}  // namespace wick
