#include <sys/sysinfo.h>

#include "fixtures.hpp"

namespace wick::fixtures {
namespace {

using Mapping = WithFolder;

TEST_F(Mapping, AFileLargerThanMemoryCanBeMappedAndWrittenTo) {
  struct sysinfo machine{};
  ASSERT_EQ(sysinfo(&machine), 0);
  const auto size =
      static_cast<int64_t>((machine.totalram + machine.totalswap) * machine.mem_unit) + (1 << 30);
  const std::string digits = std::to_string(size);
  const std::string header =
      R"({"w":{"dtype":"U8","shape":[)" + digits + R"(],"data_offsets":[0,)" + digits + "]}}";
  const auto path = write("huge", number(header.size(), 8) + header + '\7');
  // The rest is a hole, which takes no disk.
  std::filesystem::resize_file(path, 8 + header.size() + size);

  const Tensor w = load(path, {.device = Device::cpu(), .mmap = true}).at("w");
  w.narrow(0, size - 1, 1).fill_(9);
  EXPECT_THAT(w.narrow(0, 0, 2), HasValues({7, 0}));
  EXPECT_THAT(w.narrow(0, size - 2, 2), HasValues({0, 9}));
}

}  // namespace
}  // namespace wick::fixtures
