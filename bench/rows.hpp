// Wick's side of each row: ordinary code on the public API, with default settings.
#pragma once

#include <wick/wick.hpp>

#include <functional>
#include <string>

namespace bench {

struct Row {
  /// What the peer's results are compared with.
  wick::StateDict results;
  std::function<void()> run;
};

Row make_row(const std::string& name, const wick::StateDict& inputs);

/// Loads the weights of train-cnn, and classifies the picture stored with them.
std::int64_t classify_once(const std::string& file);

}  // namespace bench
