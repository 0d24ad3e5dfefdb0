#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pictures.hpp"

namespace wick::cli {

/// What a training run leaves to tell.
struct Run {
  std::string model;
  std::vector<std::string> class_names;
  std::uint64_t seed;
  /// What it ran on.
  std::string machine;
  Examples test;
  std::int64_t parameters = 0;
  /// For each step.
  std::vector<double> losses = {};
  std::vector<double> rates = {};
  /// For each epoch.
  std::vector<double> test_losses = {};
  std::vector<double> test_accuracies = {};
  Tensor test_logits = {};
  double seconds = 0;
  double images_per_second = 0;
};

/// An HTML page that needs no other file, and no script.
std::string report_page(const Run& run);

}  // namespace wick::cli
