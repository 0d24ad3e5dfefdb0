#pragma once

#include <wick/models/text_generator.hpp>

#include <string>

namespace wick::cli {

struct GenerateSettings {
  std::string model;
  std::string prompt;
  models::GenerateOptions options;
  models::PretrainedOptions pretrained;
  bool json = false;
};

void generate(const GenerateSettings& settings);

}  // namespace wick::cli
