// The networks that the program trains, and how pictures go into them.
#pragma once

#include <wick/nn/sequential.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace wick::cli {

constexpr std::int64_t kSide = 28;
constexpr std::int64_t kClasses = 10;
constexpr const char* kModelFile = "model.safetensors";

struct Classifier {
  /// `kind` is "cnn" or "mlp".
  Classifier(std::string kind, std::vector<std::string> class_names);

  static Classifier load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;

  /// For [N, 28, 28] bytes.
  [[nodiscard]] Tensor logits(const Tensor& pictures) const;
  /// The same in eval mode, unrecorded, and a few at a time.
  [[nodiscard]] Tensor infer(const Tensor& pictures);

  std::string kind;
  std::vector<std::string> class_names;
  nn::Sequential network;
};

std::vector<std::string> numbered_classes();

}  // namespace wick::cli
