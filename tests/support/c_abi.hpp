// What the tests of the C ABI share.
#pragma once

#include <wick/wick.h>

#include "support/testing.hpp"

namespace wick {

/// The error's kind and message, or "ok".
inline std::string outcome(wick_error* error) {
  if (error == nullptr) return "ok";
  std::string text = std::to_string(wick_error_kind(error)) + ' ' + wick_error_message(error);
  wick_error_free(error);
  return text;
}

#define OK(call) EXPECT_EQ(outcome(call), "ok")
#define REFUSED(call, kind, message)                                                       \
  EXPECT_THAT(outcome(call),                                                               \
              testing::AllOf(testing::StartsWith(std::to_string(WICK_ERROR_##kind) + ' '), \
                             testing::HasSubstr(message)))

inline int64_t live_handles() {
  wick_memory_stats stats{};
  stats.size = sizeof stats;
  OK(wick_get_memory_stats(WICK_CPU, &stats));
  return stats.live_handles;
}

/// Each test runs in a scope, and must leave no handle behind.
class CAbi : public testing::Test {
 protected:
  void SetUp() override { OK(wick_scope_begin(nullptr)); }
  void TearDown() override {
    OK(wick_scope_end());
    EXPECT_EQ(live_handles(), before_);
  }

  static wick_tensor make(const std::vector<double>& values) {
    const int64_t count = std::ssize(values);
    wick_tensor x = 0;
    OK(wick_tensor_from_data(values.data(), {&count, 1}, WICK_FLOAT64, &x));
    return x;
  }

  static std::vector<double> values_of(wick_tensor x) {
    wick_tensor_info info{};
    info.size = sizeof info;
    OK(wick_tensor_get_info(x, &info));
    std::vector<double> values(info.numel);
    OK(wick_tensor_read(x, values.data(), info.numel, WICK_FLOAT64));
    return values;
  }

  wick_tensor y = 0;

 private:
  int64_t before_ = live_handles();
};

}  // namespace wick
