#include <wick/models/pretrained.hpp>
#include <wick/models/tokenizer.hpp>

#include <cstdlib>

#include "models/hub/json.hpp"
#include "models/hub/model_folder.hpp"
#include "support/testing.hpp"

namespace wick::models {
namespace {

class Hub : public WithFolder {
 protected:
  void SetUp() override {
    WithFolder::SetUp();
    setenv("HF_HUB_CACHE", folder.c_str(), 1);
    std::filesystem::create_directories(folder / "models--org--net/snapshots/abc");
    std::filesystem::create_directories(folder / "models--org--net/snapshots/old");
    std::filesystem::create_directories(folder / "models--org--net/refs");
    (void)write("models--org--net/refs/main", "abc\n");
  }

  void TearDown() override {
    unsetenv("HF_HUB_CACHE");
    WithFolder::TearDown();
  }
};

TEST_F(Hub, ANameLeadsToTheSnapshotOfMain) {
  EXPECT_EQ(find_model("org/net"), folder / "models--org--net/snapshots/abc");
  EXPECT_EQ(find_model(folder.string()), folder);
}

TEST_F(Hub, WhatIsMissingComesWithTheCommandThatGetsAllOfOneFormat) {
  const std::string settings = R"( --include "*.json" --exclude "[a-z]*/*")";
  const std::string all =
      R"( --include "*.json" --include "*model*.safetensors" --exclude "[a-z]*/*")";
  EXPECT_FAILS(find_model("org/other"), Io, "hf download org/other" + all);
  EXPECT_FAILS(ModelFolder("org/net", nullptr).json("config.json"), Io,
               "hf download org/net" + all);
  EXPECT_FAILS(ModelFolder("org/net", nullptr).weights({}), Io, "hf download org/net" + all);
  EXPECT_FAILS(Tokenizer::from_pretrained("org/other"), Io, "hf download org/other" + settings);
  EXPECT_FAILS(Tokenizer::from_pretrained("org/net"), Io, "hf download org/net" + settings);
  EXPECT_FAILS(ModelFolder(folder.string(), nullptr).weights({}), Io, "has no model.safetensors");
}

TEST_F(Hub, AnIndexCountsOnlyWithItsShards) {
  const std::string snapshot = "models--org--net/snapshots/abc/";
  (void)write(snapshot + "pytorch_model.bin.index.json", R"({"weight_map": {"w": "1.bin"}})");
  EXPECT_FAILS(ModelFolder("org/net", nullptr).weights({}), Io,
               R"(has no 1.bin. To get it: hf download org/net --include "*.json" )"
               R"(--include "*pytorch_model*.bin")");
  (void)write(snapshot + "model.safetensors.index.json",
              R"({"weight_map": {"w": "1.safetensors"}})");
  EXPECT_FAILS(ModelFolder("org/net", nullptr).weights({}), Io, "has no 1.safetensors. To get it");
  // Files are told apart by their contents, so this one stands in for a pickle.
  save(StateDict{{"w", ones({2})}}, folder / "shard.safetensors");
  rename(folder / "shard.safetensors", folder / snapshot / "1.bin");
  EXPECT_THAT(ModelFolder("org/net", nullptr).weights({}).at("w"), HasValues({1, 1}));
}

TEST_F(Hub, AFileSystemIsNeverCompletedFromTheCacheOrTheDisk) {
  struct NoFiles : FileSystem {
    std::optional<std::int64_t> size(const std::string& /*path*/) const override { return {}; }
    void read(const std::string& path, std::span<std::byte> /*to*/) const override {
      FAIL() << path;
    }
  } const none;
  (void)write("models--org--net/snapshots/abc/config.json", "{}");
  EXPECT_TRUE(ModelFolder("org/net", nullptr).has("config.json"));
  EXPECT_FAILS(ModelFolder("org/net", &none).json("config.json"), Io,
               "the folder org/net has no config.json");
}

TEST_F(Hub, APathIsNotTakenForAHubName) {
  for (const char* path : {"./net", "/net", "a/b/c", "../net", ""})
    EXPECT_FAILS(find_model(path), Io, "there is no folder");
  EXPECT_FAILS(find_model(write("config.json", "{}").string()), Io, "is a file");
}

TEST(Json, AnErrorNamesThePlaceAndTheValue) {
  const Json config = Json::parse(R"({"a": {"b": [1, "x"]}, "act": "swish", "n": 0})", "c.json");
  EXPECT_EQ(config["a"]["b"].items()[0].integer(), 1);
  EXPECT_EQ(config["none"]["below"].integer(7), 7);
  EXPECT_FAILS(config["a"]["b"].items()[1].integer(), Format, R"(c.json: a.b[1] is "x", but)");
  EXPECT_FAILS(config["none"].number(), Format, "none is missing");
  EXPECT_FAILS(config["n"].count(9), Format, "n is 0, but it must be from 1 to 9");
  EXPECT_FAILS(config["act"].allow_only({R"("gelu")"}), Format, R"(act is "swish", which Wick)");
  EXPECT_NO_THROW(config["n"].allow_only({"1", "0.0"}));
}

TEST(Json, RefusesWhatIsCutOffOrTooDeep) {
  EXPECT_FAILS(Json::parse(R"({"a": )", "c.json"), Format, "c.json is not valid JSON");
  EXPECT_FAILS(Json::parse(std::string(65, '['), "c.json"), Format, "more than 64 levels");
  EXPECT_EQ(Json::parse("\"\\\"" + std::string(65, '[') + '"', "c.json").string().size(), 66);
}

TEST_F(Hub, AModelsTypeComesFromEitherKindOfConfig) {
  EXPECT_FAILS(model_type(folder.string()), Io, "has no config.json");
  (void)write("config.json", R"({"model_type": "mamba"})");
  EXPECT_EQ(model_type(folder.string()), "mamba");
  (void)write("config.json", R"({"architecture": "resnet18"})");
  EXPECT_EQ(model_type(folder.string()), "resnet18");
}

}  // namespace
}  // namespace wick::models
