// What a save may replace, and what it must leave as it is.
#include "fixtures.hpp"

namespace wick::fixtures {
namespace {

using Saving = WithFolder;

TEST_F(Saving, LeavesTheHubsCacheAlone) {
  const auto cached = write("hub/models--org--net/snapshots/abc/model.safetensors", "old");
  EXPECT_FAILS(save({}, cached), Io, "in the Hugging Face cache");
  EXPECT_EQ(read(cached), "old");
}

TEST_F(Saving, ReplacesAFileThatIsStillMapped) {
  const auto path = folder / "weights.safetensors";
  save({{"w", full({5000}, 1)}}, path);
  {
    const StateDict old = load(path, {.mmap = true});
    save({{"w", full({5000}, 2)}}, path);
    EXPECT_THAT(old.at("w").sum(), HasValues({5000}));
    EXPECT_THAT(load(path).at("w").sum(), HasValues({10000}));
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

TEST_F(Saving, NeverDropsMetadata) {
  StateDict state{{"w", tensor(7)}};
  state.metadata["format"] = "pt";
  save(state, folder / "a.npz");
  state.metadata["epoch"] = "3";
  for (const char* name : {"b.npz", "b.npy"}) {
    EXPECT_FAILS(save(state, folder / name), Value, R"(would lose "epoch")");
    EXPECT_FALSE(std::filesystem::exists(folder / name));
  }
}

}  // namespace
}  // namespace wick::fixtures
