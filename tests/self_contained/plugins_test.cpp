#include "tensor/plugins.hpp"
#include "support/testing.hpp"

namespace wick {
namespace {

TEST(SelfContained, RefusesEachPlugIn) {
  for (const char* name : {"sim", "cuda"})
    EXPECT_FAILS(zeros({1}, {.device = Device::parse(name)}), Device, "use an installed library");
  std::string reason;
  EXPECT_EQ(open_plugin_file("libwick_mpi.so", reason), nullptr);
  EXPECT_THAT(reason, testing::HasSubstr("use an installed library"));
}

}  // namespace
}  // namespace wick
