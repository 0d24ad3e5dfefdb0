#include <sys/resource.h>
#include <csignal>

#include "support/testing.hpp"

namespace wick {
namespace {

using Checkpoints = WithFolder;

/// A run in which every part matters to the result.
struct Learner {
  explicit Learner(int64_t workers = 0)
      : loader(data::TensorDataset({linspace(-1, 1, 40).view({10, 4}), arange(10) % 3}),
               {.batch_size = 4, .shuffle = true, .num_workers = workers}) {}

  std::vector<CheckpointPart> parts() {
    return {
        {"model", model},   {"optimizer", optimizer}, {"schedule", schedule}, {"plateau", plateau},
        {"scaler", scaler}, {"loader", loader},       {"noise", noise},       {"own", own}};
  }

  /// It gives up once `goes_on`, which is asked after each step and each epoch, says so.
  void train(const std::function<bool()>& goes_on) {
    while (loader.epoch() < 3) {
      for (const data::Batch& batch : loader) {
        optimizer.zero_grad();
        const Tensor x = batch[0] + randn(batch[0].shape(), {.generator = noise});
        scaler.scale(cross_entropy(model(x), batch[1])).backward();
        scaler.step(optimizer);
        scaler.update();
        schedule.step();
        if (!goes_on()) return;
      }
      plateau.step(1);
      own.metadata["epochs"] += '|';
      if (!goes_on()) return;
    }
  }

  std::string outcome() {
    std::string bits = own.metadata["epochs"] + std::to_string(scaler.get_scale());
    for (const auto& entry : model.state_dict()) bits += bits_of(entry.second);
    return bits;
  }

  nn::Sequential model{nn::Linear(4, 8), nn::BatchNorm1d(8), nn::Dropout(0.3), nn::Linear(8, 3)};
  optim::AdamW optimizer{model.parameters()};
  optim::StepLR schedule{optimizer, 2, {.gamma = 0.9}};
  optim::ReduceLROnPlateau plateau{optimizer, {.patience = 0}};
  optim::GradScaler scaler{{.growth_interval = 2}};
  Generator noise{5};
  StateDict own;
  data::DataLoader loader;
};

TEST_F(Checkpoints, ARunThatIsResumedAnywhereEndsWithTheSameBits) {
  manual_seed(2);
  Learner whole;
  whole.train([] { return true; });
  for (int stop = 1; stop <= 12; ++stop) {
    manual_seed(2);
    Learner first;
    first.train([left = stop]() mutable { return --left > 0; });
    save_checkpoint(folder / "run", first.parts());

    manual_seed(99);
    Learner second(stop % 2);
    load_checkpoint(folder / "run", second.parts());
    second.train([] { return true; });
    EXPECT_TRUE(second.outcome() == whole.outcome()) << "stopped at " << stop;
  }
}

TEST_F(Checkpoints, IsSafetensorsFromWhichTheWeightsAloneCanBeRead) {
  Learner learner;
  save_checkpoint(folder / "run", learner.parts());
  EXPECT_EQ(load(folder / "run").metadata.at("wick.checkpoint"), "1");
  Learner other;
  other.model.load_state_dict(load(folder / "run", {.select = "model"}));
  EXPECT_EQ(other.outcome(), learner.outcome());
  Learner third;
  load_checkpoint(folder / "run", {{"model", third.model}});
  EXPECT_EQ(third.outcome(), learner.outcome());
}

// The checksum is Python's zlib.crc32 of the bytes that the manual describes.
TEST_F(Checkpoints, TheFormatIsAsDocumented) {
  StateDict own{{"w", tensor({{1.0, 2.0}})}};
  own.metadata["note"] = "hi";
  default_generator().set_state({7, 9});
  save_checkpoint(folder / "run", {{"own", own}});
  EXPECT_THAT(load(folder / "run").metadata,
              ElementsAre(testing::Pair("own.note", "hi"), testing::Pair("wick.checkpoint", "1"),
                          testing::Pair("wick.crc32", "95fbe7ed"),
                          testing::Pair("wick.parts", "own.wick")));
}

TEST_F(Checkpoints, AChangeToAnyByteIsRefused) {
  StateDict own{{"w", arange(5)}, {"none", zeros({0})}};
  own.metadata["note"] = "hi";
  save_checkpoint(folder / "run", {{"own", own}});
  const std::string good = read(folder / "run");
  for (std::size_t i = 0; i < good.size(); ++i) {
    std::string bytes = good;
    bytes[i] ^= 1;
    EXPECT_FAILS(load_checkpoint(write("bad", bytes), {{"own", own}}), Format, "bad") << i;
  }
  EXPECT_FAILS(load_checkpoint(write("cut", good.substr(0, good.size() - 1)), {}), Format, "cut");
}

TEST_F(Checkpoints, OtherFilesAndNamesAreRefused) {
  nn::Linear model(2, 2);
  save(model.state_dict(), folder / "plain");
  EXPECT_FAILS(load_checkpoint(folder / "plain", {}), Format, "plain is not a checkpoint");
  save_checkpoint(folder / "run", {{"model", model}});
  EXPECT_FAILS(load_checkpoint(folder / "run", {{"net", model}}), Value,
               R"(no part "net", only: model)");
  StateDict later = load(folder / "run");
  later.metadata["wick.checkpoint"] = "2";
  save(later, folder / "later");
  EXPECT_FAILS(load_checkpoint(folder / "later", {}), Format, "later is a checkpoint of format 2");
  for (const char* name : {"", "a.b", "wick", "model"}) {
    EXPECT_FAILS(save_checkpoint(folder / "run", {{"model", model}, {name, model}}), Value,
                 "cannot be named");
  }
}

TEST_F(Checkpoints, APartThatDoesNotFitChangesNoOther) {
  Learner trained;
  trained.train([] { return true; });
  save_checkpoint(folder / "run", trained.parts());
  Learner fresh;
  const std::string before = fresh.outcome();
  const GeneratorState draws = default_generator().get_state();
  fresh.loader = data::DataLoader(data::TensorDataset({arange(10)}),
                                  {.batch_size = 5, .generator = Generator(1)});
  EXPECT_FAILS(load_checkpoint(folder / "run", fresh.parts()), Value,
               R"("batch_size" is 4 in the part "loader")");
  EXPECT_EQ(fresh.outcome(), before);
  for (const auto& [name, buffer] : fresh.optimizer.state_dict()) {
    if (!name.starts_with("state.")) continue;
    EXPECT_FALSE(buffer.any().item<bool>()) << name;
  }
  EXPECT_EQ(fresh.schedule.steps(), 0);
  EXPECT_EQ(default_generator().get_state(), draws);
}

TEST_F(Checkpoints, AFullDiskOrAKillLeavesTheLastOneWholeAndNoOtherFile) {
  StateDict own{{"w", ones({10})}};
  save_checkpoint(folder / "run", {{"own", own}});
  const std::string good = read(folder / "run");
  own.set("w", ones({100'000}));
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100'000, usual.rlim_max};
  const auto save_too_much = [&] {
    setrlimit(RLIMIT_FSIZE, &small);
    save_checkpoint(folder / "run", {{"own", own}});
  };
  if (test_device().is_cpu()) {
    EXPECT_EXIT(save_too_much(), testing::KilledBySignal(SIGXFSZ), "");
  }
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  EXPECT_FAILS(save_too_much(), Io, "File too large");
  setrlimit(RLIMIT_FSIZE, &usual);
  (void)std::signal(SIGXFSZ, handler);
  EXPECT_EQ(read(folder / "run"), good);
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder)), 1);
}

/// Its tensors are large enough to be loaded one at a time.
struct Wide {
  explicit Wide(int steps, int64_t outputs = 256)
      : model{nn::Linear(256, 256), nn::Linear(256, 256), nn::Linear(256, 256),
              nn::Linear(256, outputs)} {
    train(steps);
  }

  void train(int steps) {
    for (int i = 0; i < steps; ++i) {
      model(ones({2, 256})).square().sum().backward();
      optimizer.step();
      optimizer.zero_grad();
    }
  }

  std::vector<CheckpointPart> parts() { return {{"optimizer", optimizer}, {"model", model}}; }

  [[nodiscard]] std::string bits() const {
    std::string all;
    for (const StateDict& state : {model.state_dict(), optimizer.state_dict()}) {
      for (const auto& entry : state) all += bits_of(entry.second);
    }
    return all;
  }

  nn::Sequential model;
  optim::AdamW optimizer{model.parameters()};
};

TEST_F(Checkpoints, ALoadTakesNoMoreMemoryThanTheStateAndOneTensor) {
  Wide saved(2);
  save_checkpoint(folder / "run", saved.parts());
  for (const int steps_before : {0, 1}) {
    Wide resumed(steps_before);
    reset_peak_memory_stats();
    load_checkpoint(folder / "run", resumed.parts());
    const MemoryStats host = memory_stats();
    EXPECT_LT(host.peak_allocated_bytes - host.allocated_bytes, 1.25 * 256 * 256 * sizeof(float));
    EXPECT_TRUE(resumed.bits() == saved.bits());
  }
}

TEST_F(Checkpoints, LargeTensorsStayAsTheyWereWhenALaterPartDoesNotFit) {
  Wide saved(2);
  Wide other(1, 255);
  Wide target(1);
  save_checkpoint(folder / "run",
                  {{"optimizer", saved.optimizer}, {"model", saved.model}, {"last", saved.model}});
  const std::string before = target.bits();
  EXPECT_FAILS(load_checkpoint(folder / "run", {{"optimizer", target.optimizer},
                                                {"model", target.model},
                                                {"last", other.model}}),
               Shape, R"("3.weight" is [256, 256] in the part "last")");
  EXPECT_TRUE(target.bits() == before);
}

TEST_F(Checkpoints, LargeTensorsLoadIntoAnotherDTypeAndLayoutAndRefreshPacks) {
  nn::Linear saved(64, 64, {.bias = false, .dtype = DType::BFloat16});
  save_checkpoint(folder / "run", {{"model", saved}});
  const Tensor identity = eye(64);
  const NoGrad no_grad;
  for (const bool transposed : {false, true}) {
    nn::Linear layer(64, 64, {.bias = false});
    if (transposed) layer.weight = layer.weight.t();
    for (int i = 0; i < 3; ++i) (void)layer(identity);
    load_checkpoint(folder / "run", {{"model", layer}});
    EXPECT_THAT(layer(identity), IsNear(saved.weight.t().to(DType::Float32)));
    save_checkpoint(folder / "run", {{"model", layer}});
  }
}

TEST_F(Checkpoints, ABroadcastInAWorldOfOneIsALoad) {
  StateDict own{{"step", tensor(7)}};
  save_checkpoint(folder / "a", {{"own", own}});
  own = {};
  distributed::broadcast_checkpoint(folder / "a", {{"own", own}});
  EXPECT_THAT(own.at("step"), HasValues({7}));
  EXPECT_FAILS(distributed::broadcast_checkpoint(folder / "none", {}), Io, "No such file");
}

}  // namespace
}  // namespace wick
