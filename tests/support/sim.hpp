#pragma once

#include "sim/controls.hpp"
#include "support/testing.hpp"

namespace wick {

/// For what only the simulated device can show. Its settings are restored after each test.
class SimTest : public testing::Test {
 protected:
  void SetUp() override {
    if (test_device().type() != DeviceType::Sim) GTEST_SKIP() << "this needs the simulated device";
  }

  void TearDown() override {
    controls.memory_bytes = sim::Controls().memory_bytes.load();
    controls.most_convolution_elements = sim::Controls().most_convolution_elements.load();
    controls.capability = sim::Controls().capability.load();
  }

  /// How often `action` makes the host wait, or call the driver's allocator.
  int64_t waits_in(const std::function<void()>& action) {
    const int64_t before = controls.waits;
    action();
    return controls.waits - before;
  }

  int64_t launches_in(const std::function<void()>& action) {
    const int64_t before = controls.launches;
    action();
    return controls.launches - before;
  }

  sim::Controls& controls = *wick_sim_controls();
};

}  // namespace wick
