// `wick_tests` runs the tests on the CPU. `wick_tests --device=sim [FOLDER...]` runs those that are
// written for any device there, and those under gpu/.
#include <algorithm>
#include <iostream>

#include "support/testing.hpp"

namespace wick {
namespace {

/// What CTest reports as skipped.
constexpr int kNoSuchDevice = 77;

Device device_under_test;

class AroundEachTest : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    manual_seed(1);
    // The tests hold float32 to its own precision, and compare the bits of two runs.
    cuda::set_cudnn_allow_tf32(false);
    cuda::set_cudnn_deterministic(true);
    placement_.emplace(device_under_test);
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    placement_.reset();
    EXPECT_NO_THROW(synchronize(device_under_test)) << "a kernel met an error that nobody read";
  }

  std::optional<DefaultDevice> placement_;
};

/// A pattern for the tests whose folders are not `wanted`.
std::string tests_outside(const std::function<bool(const std::string&)>& wanted) {
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  std::string names;
  for (int i = 0; i < all.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *all.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j) {
      const testing::TestInfo& test = *suite.GetTestInfo(j);
      if (wanted(std::filesystem::path(test.file()).parent_path().filename().string())) continue;
      names += std::string(":") + suite.name() + '.' + test.name();
    }
  }
  return names;
}

int run_tests(std::vector<std::string> words) {
  constexpr std::string_view kFlag = "--device=";
  if (!words.empty() && words[0].starts_with(kFlag)) {
    device_under_test = Device::parse(words[0].substr(kFlag.size()));
    words.erase(words.begin());
  }
  try {
    if (!device_under_test.is_cpu()) std::cout << "On " + device_name(device_under_test) << '\n';
  } catch (const Error& error) {
    std::cout << error.what() << '\n';
    return kNoSuchDevice;
  }
  if (words.empty() && !device_under_test.is_cpu()) {
    words = {"kernel", "autograd", "ops",      "distributions", "nn",
             "optim",  "data",     "training", "models",        "gpu"};
  }
  const std::string filter = GTEST_FLAG_GET(filter);
  GTEST_FLAG_SET(filter, filter + (filter.find('-') == std::string::npos ? "-" : "") +
                             tests_outside([&](const std::string& folder) {
                               return words.empty() ? folder != "gpu"
                                                    : std::ranges::count(words, folder) > 0;
                             }));
  testing::UnitTest::GetInstance()->listeners().Append(new AroundEachTest);
  const int status = RUN_ALL_TESTS();
  return testing::UnitTest::GetInstance()->test_to_run_count() > 0 ? status : 1;
}

}  // namespace

Device test_device() { return device_under_test; }

}  // namespace wick

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  return wick::run_tests({argv + 1, argv + argc});
}
