#include "support/testing.hpp"
#include "tensor/plugin_files.hpp"

namespace wick {
namespace {

#ifdef __GLIBC__

TEST(SelfContained, LooksForPlugIns) {
  std::string reason;
  EXPECT_EQ(load_plugin("libwick_absent.so", reason), nullptr);
  EXPECT_THAT(reason, testing::HasSubstr("name its folder in WICK_PLUGIN_DIR"));
}

#else

TEST(SelfContained, RefusesEachPlugIn) {
  for (const char* name : {"sim", "cuda"})
    EXPECT_FAILS(zeros({1}, {.device = Device::parse(name)}), Device, "need Linux with glibc");
  std::string reason;
  EXPECT_EQ(load_plugin("libwick_mpi.so", reason), nullptr);
  EXPECT_THAT(reason, testing::HasSubstr("need Linux with glibc"));
}

#endif

}  // namespace
}  // namespace wick
