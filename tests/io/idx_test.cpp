#include <zlib.h>

#include "support/testing.hpp"

namespace wick {
namespace {

using namespace std::string_literals;

const std::string kShorts = "\0\0\x0B\2\0\0\0\1\0\0\0\2\x01\x02\xff\xfe"s;

class Idx : public WithFolder {
 protected:
  [[nodiscard]] std::string gzipped(const std::string& bytes) const {
    gzFile file = gzopen((folder / "packed").string().c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    return read(folder / "packed");
  }
};

TEST_F(Idx, ReadsBigEndianDataPlainOrGzipped) {
  for (const std::string& bytes :
       {kShorts, gzipped(kShorts), gzipped(kShorts.substr(0, 13)) + gzipped(kShorts.substr(13))}) {
    const Tensor x = read_idx(write("a", bytes));
    EXPECT_EQ(x.dtype(), DType::Int16);
    EXPECT_THAT(x, IsNear(tensor({{258, -2}})));
  }
  EXPECT_THAT(read_idx(write("a", "\0\0\x0D\0\x3f\xc0\0\0"s)), IsNear(tensor(1.5)));
}

TEST_F(Idx, EveryCutIsAnError) {
  for (const std::string& whole : {kShorts, gzipped(kShorts)}) {
    for (std::size_t size = 0; size < whole.size(); ++size)
      EXPECT_FAILS(read_idx(write("a", whole.substr(0, size))), Format, "is cut off") << size;
  }
}

TEST_F(Idx, BelievesNoFalseFile) {
  std::string damaged = gzipped(kShorts);
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_FAILS(read_idx(write("a", damaged)), Format, "damaged gzip data");
  EXPECT_FAILS(read_idx(write("a", kShorts + "x")), Format, "more data than the int16 [1, 2]");
  EXPECT_FAILS(read_idx(write("a", gzipped("\0\0\x08\3"s + std::string(12, '\xff')))), Format,
               "is cut off");
  EXPECT_FAILS(read_idx(write("a", "<html>")), Format, "not an IDX file");
  EXPECT_FAILS(read_idx(folder / "absent"), Io, "read_idx: cannot open");
}

}  // namespace
}  // namespace wick
