// What every test file uses.
#pragma once

#include <gmock/gmock.h>
#include <wick/wick.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <string>
#include <vector>

namespace wick {

using std::int64_t;
using testing::ElementsAre;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInf = std::numeric_limits<double>::infinity();

/// The device that --device names, where new tensors go by default.
Device test_device();

/// The elements in logical order, each within `tolerance`. NaN matches NaN.
testing::Matcher<const Tensor&> HasValues(const std::vector<double>& values, double tolerance = 0);

/// The same shape, and elements within `tolerance`.
testing::Matcher<const Tensor&> IsNear(const Tensor& expected, double tolerance = 0);

testing::AssertionResult fails(const std::function<void()>& action, ErrorKind kind,
                               const std::string& message);

/// The message must contain `message`. On a GPU, the error may come from the wait that follows.
#define EXPECT_FAILS(expression, kind, message) \
  EXPECT_TRUE(fails([&] { (void)(expression); }, ErrorKind::kind, message))

/// A float64 leaf of normal draws that requires a gradient.
Tensor variable(const Shape& shape);

/// The bytes of the elements, in logical order.
std::string bits_of(const Tensor& x);

/// Gives a test a folder of its own.
class WithFolder : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] std::filesystem::path write(const std::string& name,
                                            const std::string& bytes) const;
  static std::string read(const std::filesystem::path& path);

  std::filesystem::path folder;
};

}  // namespace wick
