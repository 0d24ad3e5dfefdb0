#pragma once

#include <wick/models/embedder.hpp>

#include <string>
#include <vector>

namespace wick::cli {

struct EmbedSettings {
  std::string model;
  /// If this is empty, each line of standard input is a text.
  std::vector<std::string> texts;
  models::PretrainedOptions pretrained;
  models::EmbedderOptions embedding;
  bool json = false;
};

void embed(const EmbedSettings& settings);

}  // namespace wick::cli
