#include "models/hub/folder_writing.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wick/file.hpp>

#include <csignal>
#include <fstream>
#include <map>
#include <thread>

#include "support/testing.hpp"

namespace wick {
namespace {

namespace fs = std::filesystem;

class WriteFolder : public WithFolder {
 protected:
  using Files = std::map<std::string, std::string>;

  static void put(const fs::path& place, const Files& files) {
    for (const auto& [name, bytes] : files) {
      fs::create_directories((place / name).parent_path());
      std::ofstream(place / name) << bytes;
    }
  }

  static void save_files(const fs::path& place, const Files& files) {
    models::write_folder(place, [&](const fs::path& staging) { put(staging, files); });
  }

  static Files files_in(const fs::path& place) {
    Files files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(place)) {
      if (!entry.is_directory())
        files[entry.path().lexically_relative(place).string()] = read(entry.path());
    }
    return files;
  }

  static Files version(const std::string& name) {
    return {{"config.json", name},
            {"model.safetensors", name},
            {"tokenizer.json", name},
            {"1_Pooling/config.json", name}};
  }

  static Files joined(Files files, const Files& more) {
    files.insert(more.begin(), more.end());
    return files;
  }

  [[nodiscard]] fs::path model() const { return folder / "model"; }
};

TEST_F(WriteFolder, MakesAFolderAndItsParentsAndNothingElse) {
  save_files(folder / "a/b/", {{"config.json", "new"}});
  EXPECT_EQ(files_in(folder), (Files{{"a/b/config.json", "new"}}));
}

TEST_F(WriteFolder, StaleModelFilesGoAndTheUsersStayInTheSameFolder) {
  const Files own{{"README.md", "mine"},
                  {"logs/config.json", "mine"},
                  {"1_Pooling/notes.txt", "mine"},
                  {"model-best.safetensors", "mine"},
                  {".git/HEAD", "mine"}};
  put(model(), joined(version("old"), own));
  put(model(), {{"pytorch_model.bin", ""},
                {"model-00001-of-00002.safetensors", ""},
                {"model.safetensors.index.json", ""},
                {"vocab.txt", ""},
                {"adapter_config.json", ""},
                {"1_Pooling/pytorch_model.bin", ""}});
  fs::permissions(model(), fs::perms::owner_all);
  fs::create_directory_symlink(model(), folder / "link");
  struct stat before{};
  stat(model().c_str(), &before);
  save_files(folder / "link", version("new"));
  EXPECT_EQ(files_in(model()), joined(version("new"), own));
  struct stat after{};
  stat(model().c_str(), &after);
  EXPECT_EQ(after.st_ino, before.st_ino);
  EXPECT_EQ(after.st_mode, before.st_mode);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST_F(WriteFolder, AnAdapterReplacesOnlyAnAdapter) {
  put(model(), joined(version("old"), {{"adapter_model.bin", "old"}, {"tokenizer.json", "old"}}));
  const Files adapter{{"adapter_config.json", "new"}, {"adapter_model.safetensors", "new"}};
  save_files(model(), adapter);
  EXPECT_EQ(files_in(model()),
            joined(joined(version("old"), adapter), {{"tokenizer.json", "old"}}));
}

TEST_F(WriteFolder, ALinkIsReplacedWithoutItsTarget) {
  put(folder, {{"shared", "old"}});
  fs::create_directory(model());
  fs::create_symlink(folder / "shared", model() / "model.safetensors");
  save_files(model(), {{"config.json", "new"}, {"model.safetensors", "new"}});
  EXPECT_EQ(
      files_in(folder),
      (Files{{"shared", "old"}, {"model/config.json", "new"}, {"model/model.safetensors", "new"}}));
}

TEST_F(WriteFolder, AFailureChangesNothing) {
  const auto fail_midway = [](const fs::path& staging) {
    put(staging, {{"config.json", "new"}});
    write_file(staging / "absent/model.safetensors", "new");
  };
  EXPECT_FAILS(models::write_folder(model(), fail_midway), Io, "cannot write");
  EXPECT_TRUE(fs::is_empty(folder));
  put(model(), version("old"));
  EXPECT_FAILS(models::write_folder(model(), fail_midway), Io, "cannot write");
  EXPECT_FAILS(save_files(model(), {{"1_Pooling", "new"}}), Io, "it is a folder");
  EXPECT_FAILS(save_files(model() / "config.json", version("new")), Io, "it is not a folder");
  EXPECT_FAILS(save_files("", version("new")), Io, "name is empty");
  EXPECT_FAILS(save_files(model() / "models--a--b/snapshots/c", version("new")), Io,
               "Hugging Face cache");
  fs::permissions(model() / "model.safetensors", fs::perms::owner_read);
  EXPECT_FAILS(save_files(model(), version("new")), Io, "read-only");
  EXPECT_EQ(files_in(model()), version("old"));
}

TEST_F(WriteFolder, AFolderWithTooManyFilesForAStandInIsUpdatedInPlace) {
  put(model(), joined(version("old"), {{"vocab.txt", "old"}, {"data/0", "mine"}}));
  for (int i = 1; i <= 20'000; ++i)
    fs::create_hard_link(model() / "data/0", model() / "data" / std::to_string(i));
  save_files(model(), version("new"));
  EXPECT_EQ(fs::remove_all(model() / "data"), 20'002);
  EXPECT_EQ(files_in(model()), version("new"));
}

TEST_F(WriteFolder, SavesAtOnceTakeTurns) {
  std::vector<std::thread> savers;
  for (const std::string name : {"a", "b", "c"}) {
    savers.emplace_back([this, name] {
      for (int i = 0; i < 4; ++i) save_files(model(), version(name));
    });
  }
  for (std::thread& saver : savers) saver.join();
  EXPECT_EQ(files_in(model()), version(read(model() / "config.json")));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(WriteFolder, AKillLeavesOneWholeModelAndTheNextSaveClearsUp) {
  const Files own{{"logs/1.txt", "mine"}};
  put(model(), joined(version("0"), own));
  for (int round = 0; round < 40; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      for (int i = 0; i < 1000; ++i) save_files(model(), version(std::to_string(i)));
      _exit(0);
    }
    usleep(500 + 370 * round);
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    Files visible = files_in(model());
    std::erase_if(visible, [](const auto& file) { return file.first.starts_with(".wick-new-"); });
    ASSERT_EQ(visible, joined(version(visible["config.json"]), own));
  }
  save_files(model(), version("last"));
  EXPECT_EQ(files_in(model()), joined(version("last"), own));
}

}  // namespace
}  // namespace wick
