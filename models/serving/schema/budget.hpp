#pragma once

#include <cstdint>

#include "base/fail.hpp"
#include "models/tokenizer/cancellation.hpp"

namespace wick::models::schema {

/// Bounds the time and the memory of compiling one schema, whose automata can grow exponentially.
class Budget {
 public:
  /// A step is a few nanoseconds of work, or a few bytes that are kept.
  void spend(std::uint64_t steps) {
    spent_ += steps;
    if (spent_ > kSteps) {
      fail(ErrorKind::Value,
           "json_schema is too complex: use fewer alternatives, or smaller counts in its patterns "
           "and its minLength");
    }
    poll_(steps);
  }

 private:
  static constexpr std::uint64_t kSteps = 50'000'000;

  std::uint64_t spent_ = 0;
  CancellationPoll poll_;
};

}  // namespace wick::models::schema
