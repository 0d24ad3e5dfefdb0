#include <wick/file.hpp>

#include "support/testing.hpp"

namespace wick {
namespace {

using PlainFile = WithFolder;

TEST_F(PlainFile, IsReadWholeOrFromItsStart) {
  const std::filesystem::path path = write("a", std::string("ab\0cd", 5));
  EXPECT_EQ(read_file(path), std::string("ab\0cd", 5));
  EXPECT_EQ(read_file(path, 2), "ab");
  EXPECT_FAILS(read_file(path, -1), Value, "max_bytes must be 0 or more");
  EXPECT_FAILS(read_file(folder), Io, "not a regular file");
  EXPECT_FAILS(read_file(folder / "none"), Io, "No such file");
}

TEST_F(PlainFile, IsReplacedAndNotWrittenInPlace) {
  const std::filesystem::path path = write("a", "old");
  std::filesystem::create_hard_link(path, folder / "link");
  write_file(path, "new");
  EXPECT_EQ(read(path), "new");
  EXPECT_EQ(read(folder / "link"), "old");
}

TEST_F(PlainFile, IsNamedInUtf8) {
  const std::string name = folder.string() + "/é中😀";
  write_file(name, "new");
  // Each platform takes a char8_t path as UTF-8, whatever it makes of a string.
  EXPECT_EQ(read(folder / u8"é中😀"), "new");
  EXPECT_EQ(read_file(name), "new");
  EXPECT_EQ(std::filesystem::directory_iterator(folder)->path().filename().string(), "é中😀");
  EXPECT_FAILS(read_file(name + "?"), Io, "é中😀?");
}

TEST_F(PlainFile, CheckingThatItIsWritableChangesNothing) {
  check_writable(folder / "a");
  EXPECT_TRUE(std::filesystem::is_empty(folder));
  EXPECT_FAILS(check_writable(folder / "none/a"), Io, "cannot write");
  EXPECT_FAILS(check_writable(""), Io, "name is empty");
  EXPECT_FAILS(check_writable(folder / std::string(256, 'n')), Io, "too long");
  const std::filesystem::path path = write("a", "old");
  check_writable(path);
  std::filesystem::permissions(path, std::filesystem::perms::owner_read);
  EXPECT_FAILS(check_writable(path), Io, "read-only");
  EXPECT_FAILS(write_file(path, "new"), Io, "read-only");
  EXPECT_EQ(read(path), "old");
  // Windows would not delete it.
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
}

}  // namespace
}  // namespace wick
