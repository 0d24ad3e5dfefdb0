#pragma once

#include <wick/models/embedder.hpp>

#include <string>
#include <vector>

namespace wick::cli {

struct EmbedSettings {
  std::string model;
  /// With none, the lines of standard input.
  std::vector<std::string> texts;
  models::PretrainedOptions pretrained;
  models::EmbedderOptions embedding;
  bool json = false;
};

void embed(const EmbedSettings& settings);

}  // namespace wick::cli
