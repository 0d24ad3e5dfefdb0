#pragma once

#include <algorithm>
#include <cstddef>

#include "io/pytorch/pickle.hpp"

namespace wick::files {

/// A small pickle can expand exponentially through shared references, as in the "billion laughs"
/// attack. So a walk charges its work and its output, roughly in bytes, to a budget that scales
/// with the pickle's size.
class Budget {
 public:
  Budget(std::string source, const Pickle& pickle)
      : source_(std::move(source)), left_(std::min(kLeast + kPerByte * pickle.bytes(), kMost)) {}

  void spend(std::size_t cost) {
    left_ -= static_cast<int64_t>(cost);
    if (left_ >= 0) return;
    reject_checkpoint(source_,
                      "its objects repeat so often that their names and values are past the limit");
  }

 private:
  static constexpr int64_t kLeast = 16 << 20;
  static constexpr int64_t kPerByte = 128;
  static constexpr int64_t kMost = int64_t{2} << 30;

  std::string source_;
  int64_t left_;
};

}  // namespace wick::files
