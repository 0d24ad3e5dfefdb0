// The Dense module of sentence-transformers: a linear layer and an activation, after pooling.
#pragma once

#include <wick/models/pretrained.hpp>
#include <wick/nn/linear.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

namespace wick::models {

class DenseModule : public nn::Layer {
 public:
  /// Loads the module in `folder`, which must take vectors of `in_features`.
  DenseModule(const std::string& folder, const PretrainedOptions& options,
              std::int64_t in_features);

  void members(nn::Members& member) override { member("linear", *linear_); }
  [[nodiscard]] Tensor forward(const Tensor& x) const override;

  [[nodiscard]] std::int64_t out_features() const { return linear_->weight.size(0); }
  void write(const std::filesystem::path& folder) const;

 private:
  std::string config_;
  Activation activation_ = Activation::Tanh;
  std::unique_ptr<nn::Linear> linear_;
};

}  // namespace wick::models
