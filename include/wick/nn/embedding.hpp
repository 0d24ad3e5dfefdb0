#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>
#include <wick/ops/embedding.hpp>

#include <cstdint>
#include <optional>

namespace wick::nn {

struct EmbeddingOptions {
  /// This row starts as zeros, and gets no gradient.
  std::optional<std::int64_t> padding_idx = {};
  /// Each row that is used is first scaled down to this norm, in the weight itself.
  std::optional<double> max_norm = {};
  double norm_type = 2;
  bool scale_grad_by_freq = false;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
};

class WICK_API Embedding : public Layer {
 public:
  Embedding(std::int64_t num_embeddings, std::int64_t embedding_dim,
            const EmbeddingOptions& options = {});

  void members(Members& member) override { member("weight", weight); }
  [[nodiscard]] Tensor forward(const Tensor& indices) const override {
    const Running running(*this);
    return embedding(indices, weight, options_);
  }

  Tensor weight;

 private:
  wick::EmbeddingOptions options_;
};

struct EmbeddingBagOptions {
  std::optional<double> max_norm = {};
  double norm_type = 2;
  bool scale_grad_by_freq = false;
  BagMode mode = BagMode::Mean;
  /// The last offset ends the last bag, and starts none.
  bool include_last_offset = false;
  /// This row starts as zeros, and counts for nothing.
  std::optional<std::int64_t> padding_idx = {};
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
};

struct EmbeddingBagInputs {
  /// Where each bag starts in 1-d indices.
  OptionalTensor offsets = {};
  /// A factor for each index, in sums only.
  OptionalTensor per_sample_weights = {};
};

class WICK_API EmbeddingBag : public Layer {
 public:
  EmbeddingBag(std::int64_t num_embeddings, std::int64_t embedding_dim,
               const EmbeddingBagOptions& options = {});

  void members(Members& member) override { member("weight", weight); }
  /// Each row of the indices is a bag.
  [[nodiscard]] Tensor forward(const Tensor& indices) const override {
    return forward(indices, {});
  }
  [[nodiscard]] Tensor forward(const Tensor& indices, const EmbeddingBagInputs& inputs) const;
  using Layer::operator();
  [[nodiscard]] Tensor operator()(const Tensor& indices, const EmbeddingBagInputs& inputs) const {
    return run_forward_hooks({indices}, forward(indices, inputs));
  }

  Tensor weight;

 private:
  EmbeddingBagOptions options_;
};

}  // namespace wick::nn
