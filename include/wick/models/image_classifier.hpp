#pragma once

#include <wick/models/pretrained.hpp>
#include <wick/nn/module.hpp>
#include <wick/vision/preprocessing.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

struct ImageClassifierOptions {
  Device device = {};
  /// The default is that of the weights in the file.
  std::optional<DType> dtype = {};
  /// A text file with a line for each class, to use in place of the config's labels.
  std::filesystem::path labels = {};
  /// As in `PretrainedOptions`.
  std::optional<DType> quantize = {};
};

struct ClassifyOptions {
  /// A model with fewer classes gives them all.
  std::int64_t top_k = 5;
};

struct Prediction {
  std::int64_t index = 0;
  std::string label;
  float probability = 0;
};

/// A pretrained ResNet or ViT with its preprocessing and labels. Any number of threads may use one.
class WICK_API ImageClassifier {
 public:
  /// `name` is as for `find_model`.
  [[nodiscard]] static ImageClassifier from_pretrained(std::string_view name,
                                                       const ImageClassifierOptions& options = {});

  /// The likeliest classes of a uint8 picture [C, H, W] of any size, best first.
  [[nodiscard]] std::vector<Prediction> classify(const Tensor& image,
                                                 const ClassifyOptions& options = {}) const;

  /// Where nothing names the classes, these are their numbers.
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }

 private:
  ImageClassifier() = default;

  std::shared_ptr<const nn::Layer> network_;
  /// Any of the network's, for its device and dtype.
  Tensor weight_;
  vision::Preprocessing preprocessing_;
  std::vector<std::string> labels_;
};

}  // namespace wick::models
