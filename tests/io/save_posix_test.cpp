// What a save does with links, owners, pipes and limits, which only Unix has in this form.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "fixtures.hpp"
#include "support/c_abi.hpp"

namespace wick::fixtures {
namespace {

namespace fs = std::filesystem;

class Save : public WithFolder {
 protected:
  fs::path put(const std::string& name) const {
    fs::create_directories((folder / name).parent_path());
    return write(name, "old");
  }

  fs::path link(const std::string& name, const fs::path& target) const {
    fs::create_directories((folder / name).parent_path());
    fs::create_symlink(target, folder / name);
    return folder / name;
  }

  StateDict state{{"w", tensor(7)}};
};

TEST_F(Save, NoPathChangesTheHubsCache) {
  const std::string snapshot = "hub/models--org--net/snapshots/abc";
  const fs::path blob = put("hub/models--org--net/blobs/1f");
  const fs::path shared = put("hub/blobs/2e/2e00");
  const fs::path copied = put(snapshot + "/copied.npz");
  const fs::path cached = link(snapshot + "/model.safetensors", "../../blobs/1f");
  for (const fs::path& path :
       {blob, shared, copied, cached, link("mine.npy", cached), link("direct", shared),
        link(snapshot + "/onnx/w", "../../../../blobs/2e/2e00"),
        link("latest", folder / snapshot) / "model.safetensors",
        link("dangling", "hub/models--org--net/blobs/3d")}) {
    EXPECT_FAILS(save(state, path), Io, "in the Hugging Face cache") << path;
  }
  EXPECT_FAILS(save_checkpoint(cached, {}), Io, "in the Hugging Face cache");
  EXPECT_FAILS(Profile().export_chrome_trace(cached), Io, "in the Hugging Face cache");

  fs::create_hard_link(blob, folder / "hard");
  save(state, folder / "hard");
  EXPECT_THAT(load(folder / "hard").at("w"), HasValues({7}));
  for (const fs::path& path : {blob, shared, copied, cached}) EXPECT_EQ(read(path), "old");
}

TEST_F(Save, AReadOnlyFileStaysEvenForRoot) {
  for (const char* name : {"a.safetensors", "a.npy", "a.npz"}) {
    fs::permissions(put(name), fs::perms::owner_read);
    EXPECT_FAILS(save(state, folder / name), Io, "it is read-only");
    EXPECT_EQ(read(folder / name), "old");
  }
  EXPECT_FAILS(save(state, link("link", "a.npy")), Io, "link: it is read-only");
  wick_state_dict handle = 0;
  save(state, folder / "source");
  OK(wick_load((folder / "source").c_str(), {}, &handle));
  REFUSED(wick_save(handle, (folder / "a.npz").c_str()), IO, "it is read-only");
  OK(wick_free(handle));
}

TEST_F(Save, OtherLinksAreFollowedAndStayLinks) {
  put("blobs/old");
  put("snapshots/old");
  link("near", "blobs/old");
  for (const fs::path& path :
       {link("a/far", "../near"), link("b", "snapshots/old"), link("c", "blobs/new")}) {
    save(state, path);
    EXPECT_TRUE(fs::is_symlink(path));
  }
  for (const char* name : {"blobs/old", "snapshots/old", "blobs/new"})
    EXPECT_THAT(load(folder / name).at("w"), HasValues({7}));
  EXPECT_FAILS(save(state, link("loop", "loop")), Io, std::generic_category().message(ELOOP));
}

TEST_F(Save, TheModeAndTheOwnerAreKept) {
  const fs::path path = put("private");
  const uid_t owner = geteuid() == 0 ? 1234 : geteuid();
  ASSERT_EQ(chown(path.c_str(), owner, getegid()), 0);
  ASSERT_EQ(chmod(path.c_str(), 0640), 0);
  save(state, path);
  struct stat status{};
  ASSERT_EQ(stat(path.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777U, 0640U);
  EXPECT_EQ(status.st_uid, owner);
}

TEST_F(Save, APipeAndAnOpenStreamAreNoFiles) {
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_FAILS(save(state, folder / "pipe"), Io, "not a regular file");
  const int log = open(put("log").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  EXPECT_FAILS(save(state, "/dev/fd/" + std::to_string(log)), Io, "an open stream");
  close(log);
  EXPECT_EQ(read(folder / "log"), "old");
}

TEST_F(Save, AFailedWriteLeavesTheOldFileAndNoOther) {
  const fs::path path = put("a");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const testing::AssertionResult refused =
      fails([&] { save({{"w", ones({1000})}}, path); }, ErrorKind::Io, "File too large");
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(refused);
  EXPECT_EQ(read(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

}  // namespace
}  // namespace wick::fixtures
