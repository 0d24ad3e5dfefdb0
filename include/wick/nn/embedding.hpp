// Embeddings.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>
#include <wick/ops/embedding.hpp>

#include <cstdint>
#include <optional>

namespace wick::nn {

struct EmbeddingOptions {
  /// The index of a row that is initialised to zeros and receives no gradient.
  std::optional<std::int64_t> padding_idx = {};
  /// Renormalises each looked-up row whose norm exceeds this, which modifies the weight in place.
  std::optional<double> max_norm = {};
  double norm_type = 2;
  bool scale_grad_by_freq = false;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
  bool sparse = false;
};

/// Looks up a row of its weight for each index.
class WICK_API Embedding : public Layer {
 public:
  Embedding(std::int64_t num_embeddings, std::int64_t embedding_dim,
            const EmbeddingOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& indices) const override;

  [[nodiscard]] std::int64_t embedding_dim() const;

  Tensor weight;
  /// If set, `weight` holds blocks of this format, and has a name such as "weight_q4_0".
  std::optional<BlockFormat> format;

 private:
  void quantize_own(detail::Quantizer& quantizer) override;

  wick::EmbeddingOptions options_;
};

struct EmbeddingBagOptions {
  /// Renormalises each looked-up row whose norm exceeds this, which modifies the weight in place.
  std::optional<double> max_norm = {};
  double norm_type = 2;
  bool scale_grad_by_freq = false;
  /// How the rows of a bag are combined.
  BagMode mode = BagMode::Mean;
  /// Takes the last offset as the end of the last bag, and not as the start of another.
  bool include_last_offset = false;
  /// The index of a row that is initialised to zeros and is excluded from every bag.
  std::optional<std::int64_t> padding_idx = {};
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
  bool sparse = false;
};

struct EmbeddingBagInputs {
  /// Where each bag starts in 1-d indices.
  OptionalTensor offsets = {};
  /// A weight for each index. It is supported only when bags are summed.
  OptionalTensor per_sample_weights = {};
};

/// Combines the rows of its weight for each bag of indices. Without offsets, each row of the
/// indices is a bag.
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
    return run_with_hooks({indices}, [&](const auto& in) { return forward(in[0], inputs); });
  }

  Tensor weight;

 private:
  EmbeddingBagOptions options_;
};

}  // namespace wick::nn
