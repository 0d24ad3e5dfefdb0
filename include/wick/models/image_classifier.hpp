#pragma once

#include <wick/models/classification.hpp>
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
  /// A text file with a line for each class, to use in place of the config's labels. For CLIP
  /// they are the default candidate labels.
  std::filesystem::path labels = {};
  /// Quantizes the model, as `PretrainedOptions::quantize` does.
  std::optional<Quantization> quantize = {};
  /// As `PretrainedOptions::files`. `labels` is then a path from the root of this file system too.
  const FileSystem* files = nullptr;
};

/// A pretrained ResNet, ViT, DINOv2 or CLIP with its preprocessing and labels. CLIP has no classes
/// of its own, and takes candidate labels. Any number of threads may use one.
class WICK_API ImageClassifier {
 public:
  /// `name` is as for `find_model`.
  [[nodiscard]] static ImageClassifier from_pretrained(std::string_view name,
                                                       const ImageClassifierOptions& options = {});

  /// The likeliest classes of a uint8 picture [C, H, W] of any size, best first.
  [[nodiscard]] std::vector<Prediction> classify(const Tensor& image,
                                                 const ClassifyOptions& options = {}) const;

  /// The name of each class, or its number if no file names it.
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }

 private:
  ImageClassifier() = default;

  struct Scorer;

  std::shared_ptr<const Scorer> scorer_;
  vision::Preprocessing preprocessing_;
  std::vector<std::string> labels_;
};

}  // namespace wick::models
