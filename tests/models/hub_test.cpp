#include <wick/models/pretrained.hpp>
#include <wick/models/tokenizer.hpp>

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "base/os/process.hpp"
#include "models/hub/environment.hpp"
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

TEST_F(Hub, ARevisionIsARefOrACommit) {
  const std::string commit(40, 'c');
  std::filesystem::create_directories(folder / "models--org--net/snapshots" / commit);
  (void)write("models--org--net/refs/v1", "old");
  (void)write("models--org--net/refs/out", "../refs");
  EXPECT_EQ(find_model("org/net@v1").filename(), "old");
  EXPECT_EQ(find_model("org/net@" + commit).filename(), commit);
  EXPECT_FAILS(find_model("org/net@v2"), Io, "`wick download org/net@v2`");
  EXPECT_FAILS(find_model("org/net@out"), Io, "neither a folder nor a model");
}

TEST_F(Hub, ANameWithNoRevisionTakesTheOnlySnapshotIfThereIsNoMain) {
  const std::filesystem::path snapshots = folder / "models--org--pinned/snapshots";
  const std::string commit(40, 'c');
  create_directories(snapshots / commit);
  (void)write("models--org--pinned/snapshots/.DS_Store", "");
  EXPECT_EQ(find_model("org/pinned"), snapshots / commit);
  EXPECT_FAILS(find_model("org/pinned@main"), Io, "`wick download org/pinned@main`");
  create_directories(snapshots / std::string(40, 'd'));
  EXPECT_FAILS(find_model("org/pinned"), Io, "several revisions of org/pinned, but not main");
  EXPECT_EQ(find_model("org/pinned@" + commit), snapshots / commit);
}

TEST_F(Hub, FilesAreReadThroughTheLinksOfTheSharedStore) {
  namespace fs = std::filesystem;
  const fs::path repository = folder / "models--org--net";
  for (const fs::path& made : {folder / "blobs/ab", repository / "blobs"}) create_directories(made);
  const auto share = [&](const fs::path& file, const std::string& hash) {
    rename(file, folder / "blobs/ab" / hash);
    create_symlink(fs::path("../../blobs/ab") / hash, repository / "blobs" / hash);
    create_symlink(fs::path("../../blobs") / hash, repository / "snapshots/abc" / file.filename());
  };
  save(StateDict{{"w", ones({2})}}, folder / "1.safetensors");
  share(folder / "1.safetensors", "ab1");
  share(write("model.safetensors.index.json", R"({"weight_map": {"w": "1.safetensors"}})"), "ab2");
  share(write("vocab.txt", "[UNK]\n[CLS]\n[SEP]\n"), "ab3");
  share(write("net.onnx", "graph"), "ab4");
  EXPECT_THAT(ModelFolder("org/net", nullptr).weights({}).at("w"), HasValues({1, 1}));
  EXPECT_EQ(Tokenizer::from_pretrained("org/net").vocab_size(), 3);
  EXPECT_EQ(Tokenizer::from_pretrained(find_model("org/net/net.onnx").string()).vocab_size(), 3);
}

TEST(HubCache, IsPlacedAsHuggingFaceDoes) {
  std::map<std::string, std::optional<std::string>> before;
  for (const char* name :
       {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME", "HOME"}) {
    before[name] = os::environment(name);
    unsetenv(name);
  }
  if (const passwd* account = getpwuid(getuid())) {
    EXPECT_EQ(cache_folder(), std::string(account->pw_dir) + "/.cache/huggingface/hub");
  } else {
    EXPECT_FAILS(cache_folder(), Io, "set HF_HOME");
  }
  const auto with = [](const char* name, const char* value) {
    setenv(name, value, 1);
    return cache_folder();
  };
  EXPECT_EQ(with("HOME", "/h"), "/h/.cache/huggingface/hub");
  EXPECT_EQ(with("XDG_CACHE_HOME", "~/x"), "/h/x/huggingface/hub");
  EXPECT_EQ(with("HF_HOME", "~"), "/h/hub");
  EXPECT_EQ(with("HUGGINGFACE_HUB_CACHE", "/old"), "/old");
  EXPECT_EQ(with("HF_HUB_CACHE", "$HOME/${HOME}a/$HOMELESS/${HOME/$"), "/h//ha/$HOMELESS/${HOME/$");
  for (const auto& [name, value] : before)
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
}

TEST_F(Hub, SettingsThatTheModelIsKnownToHaveAreNotOptional) {
  std::filesystem::create_directories(folder / "models--org--net/snapshots/abc/0_Bert");
  std::filesystem::create_directories(folder / "models--org--net/trees");
  (void)write("models--org--net/snapshots/abc/0_Bert/config.json", "{}");
  (void)write("models--org--net/trees/abc.json", "{");
  const ModelFolder model("org/net", nullptr);
  EXPECT_TRUE(model.optional_json("generation_config.json").is_null());
  (void)write("models--org--net/trees/abc.json",
              R"({"files": {"generation_config.json": {}, "model.safetensors": {},
                            "0_Bert/tokenizer_config.json": {}}})");
  EXPECT_FAILS(model.optional_json("generation_config.json"), Io, "has no generation_config.json");
  EXPECT_FAILS(model.subfolder("0_Bert/"), Io, "has no 0_Bert/tokenizer_config.json");
  EXPECT_FALSE(model.has("modules.json"));
  EXPECT_FALSE(model.has("model.safetensors"));
}

TEST_F(Hub, ChatTemplatesAreFetchedAndOnlyChatMissesThem) {
  const Listing listing{{"additional_chat_templates/rag.jinja", {}},
                        {"chat_template.jinja", {}},
                        {"other/a.jinja", {}}};
  EXPECT_THAT(needed_files(listing, {false, {}, {}}),
              testing::ElementsAre("additional_chat_templates/rag.jinja", "chat_template.jinja"));

  std::filesystem::create_directories(folder / "models--org--net/trees");
  (void)write("models--org--net/trees/abc.json", R"({"files": {"chat_template.jinja": {}}})");
  (void)write("models--org--net/snapshots/abc/tokenizer.json",
              R"({"model": {"vocab": {"a": 0}, "merges": []}})");
  const Tokenizer tokenizer = Tokenizer::from_pretrained("org/net");
  EXPECT_EQ(tokenizer.vocab_size(), 1);
  EXPECT_FAILS(tokenizer.get_chat_template(), Io, "has no chat_template.jinja. To get it");
}

TEST_F(Hub, WhatIsMissingComesWithHowToGetIt) {
  const std::string advice = "run `wick download org/net`, or call hub.Download";
  EXPECT_FAILS(find_model("org/other"), Io, "`wick download org/other`");
  EXPECT_FAILS(ModelFolder("org/net", nullptr).json("config.json"), Io, advice);
  EXPECT_FAILS(ModelFolder("org/net", nullptr).weights({}), Io, advice);
  EXPECT_FAILS(Tokenizer::from_pretrained("org/other"), Io, "wick download org/other --no-weights");
  EXPECT_FAILS(Tokenizer::from_pretrained("org/net"), Io, "wick download org/net --no-weights");
  EXPECT_FAILS(ModelFolder(folder.string(), nullptr).weights({}), Io, "has no model.safetensors");
}

TEST_F(Hub, AnIndexCountsOnlyWithItsShards) {
  const std::string snapshot = "models--org--net/snapshots/abc/";
  (void)write(snapshot + "pytorch_model.bin.index.json", R"({"weight_map": {"w": "1.bin"}})");
  EXPECT_FAILS(ModelFolder("org/net", nullptr).weights({}), Io, "has no 1.bin. To get it");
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
