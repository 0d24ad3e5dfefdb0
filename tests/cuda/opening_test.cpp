// What the CUDA plug-in decides as it opens: which cards it takes, and where its libraries are.
#include <cublasLt.h>
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "cuda/cards.hpp"
#include "cuda/libraries.hpp"

namespace wick::gpu::cuda {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string refusal(int capability, std::string_view architectures, int driver = 13020) {
  return reason_to_refuse({"card", capability, driver}, {architectures, 13020});
}

TEST(Cards, APackageRunsOnEachFromTheT4OnEvenWithAnOlderDriver) {
  const std::string_view package = "75-real,80-real,89-real,90,100-real,120-real";
  for (const int capability : {75, 80, 86, 89, 90, 100, 103, 120, 121})
    EXPECT_EQ(refusal(capability, package, 13000), "") << capability;
  EXPECT_EQ(refusal(130, package), "");
  EXPECT_EQ(refusal(70, package),
            "the card has compute capability 7.0, and Wick needs 7.5 or later");
}

TEST(Cards, OneWithNoCodeIsRefused) {
  EXPECT_EQ(refusal(75, "80-real,90"),
            "the card has compute capability 7.5, but the plug-in has code only for 80-real,90: "
            "build it with CMAKE_CUDA_ARCHITECTURES=75");
  EXPECT_NE(refusal(90, "80-real"), "");
  EXPECT_NE(refusal(86, "89"), "");
  EXPECT_NE(refusal(100, "90a"), "");
  EXPECT_NE(refusal(120, "100f"), "");
  EXPECT_EQ(refusal(90, "90a"), "");
  EXPECT_EQ(refusal(103, "100f"), "");
  EXPECT_EQ(refusal(75, "native"), "");
}

TEST(Cards, PtxNeedsADriverAsNewAsTheToolkit) {
  EXPECT_EQ(refusal(120, "90"), "");
  EXPECT_THAT(refusal(120, "90", 13000),
              HasSubstr("only PTX of CUDA 13.2, and the driver has CUDA 13.0: update the driver"));
  EXPECT_NE(refusal(90, "90-virtual", 13000), "");
}

/// Has a Python environment of its own, with nothing in it.
class Libraries : public testing::Test {
 protected:
  void SetUp() override { setenv("VIRTUAL_ENV", environment.c_str(), 1); }

  void TearDown() override {
    unsetenv("VIRTUAL_ENV");
    fs::remove_all(environment);
  }

  [[nodiscard]] fs::path in_wheel(const std::string& part, const std::string& file) const {
    const fs::path folder = environment / "lib/python3.12/site-packages/nvidia" / part / "lib";
    fs::create_directories(folder);
    return folder / file;
  }

  fs::path environment = testing::TempDir() + "wick-environment-" + std::to_string(getpid());
  std::string reason;
};

TEST_F(Libraries, AreFoundWhereWheelsPutThem) {
  for (const std::string& part : {"cu" + std::to_string(CUBLAS_VER_MAJOR), {"cublas"}, {"cudnn"}}) {
    const std::string file = "libwick_in_" + part + ".so";
    fs::copy_file(WICK_STAND_IN, in_wheel(part, file));
    void* library = open_library({"A", file, "a"}, library_folders(), reason);
    ASSERT_NE(library, nullptr) << reason;
    EXPECT_NE(dlsym(library, "wick_stand_in"), nullptr);
  }
  EXPECT_EQ(reason, "");
}

TEST_F(Libraries, EachThatIsMissingIsNamedWithItsWheel) {
  std::ofstream(in_wheel("cudnn", "libwick_broken.so")) << "not a library";
  EXPECT_EQ(open_library({"A", "libwick_absent.so", "a"}, library_folders(), reason), nullptr);
  EXPECT_EQ(open_library({"B", "libwick_broken.so", "b"}, library_folders(), reason), nullptr);
  EXPECT_THAT(reason, testing::ContainsRegex("^A is missing .libwick_absent.so.*`pip install a`.*; "
                                             "B is missing ./.*/libwick_broken.so.*install b`"));
}

TEST_F(Libraries, AreNeverSoughtBelowTheWorkingFolder) {
  setenv("VIRTUAL_ENV", "venv", 1);
  setenv("PYTHONPATH", ":.:/packages", 1);
  const std::vector<fs::path> folders = library_folders();
  unsetenv("PYTHONPATH");
  EXPECT_THAT(folders, testing::Contains("/packages/nvidia/cudnn/lib"));
  for (const fs::path& folder : folders) EXPECT_TRUE(folder.is_absolute()) << folder;
}

}  // namespace
}  // namespace wick::gpu::cuda
