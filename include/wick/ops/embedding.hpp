// Embeddings
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// How `embedding_bag` combines the rows of a bag.
enum class BagMode : std::uint8_t { Sum = 0, Mean = 1, Max = 2 };

struct EmbeddingOptions {
  /// This row gets no gradient.
  std::optional<std::int64_t> padding_idx = {};
  /// Each row that is looked up is first renormalised to at most this norm. This changes the weight
  /// in place.
  std::optional<double> max_norm = {};
  double norm_type = 2;
  /// Divides a row's gradient by the number of times that its index occurs.
  bool scale_grad_by_freq = false;
  bool sparse = false;
};

struct EmbeddingBagOptions {
  /// Where each bag starts in 1-d indices. With 2-d indices, each row is a bag.
  OptionalTensor offsets = {};
  /// Scales each row that is looked up down to this norm, in the weight itself.
  std::optional<double> max_norm = {};
  double norm_type = 2;
  bool scale_grad_by_freq = false;
  /// How the rows of a bag are combined.
  BagMode mode = BagMode::Mean;
  /// A weight for each index. Only the mode `Sum` takes it.
  OptionalTensor per_sample_weights = {};
  /// The last offset is the end of the last bag, as in CSR, and not the start of another.
  bool include_last_offset = false;
  /// This index is left out of each bag's reduction.
  std::optional<std::int64_t> padding_idx = {};
  bool sparse = false;
};

struct SparseRows {
  /// The distinct rows, in ascending order.
  Tensor indices;
  Tensor values;
};

/// The row of `weight` for each of `indices`.
WICK_OP(embedding, keep)
Tensor embedding(const Tensor& indices, const Tensor& weight, const EmbeddingOptions& options = {});

/// The sum, mean or maximum of the rows of `weight` for each bag of `indices`. An empty bag gives
/// 0.
WICK_OP(embedding_bag, keep)
Tensor embedding_bag(const Tensor& indices, const Tensor& weight,
                     const EmbeddingBagOptions& options = {});

/// Whether the `grad` of `x` is row-sparse, as the option `sparse` makes it.
WICK_OP(has_sparse_grad, keep) bool has_sparse_grad(const Tensor& x);

/// The rows of the row-sparse `grad` of `x`. Unlike `grad`, it costs nothing for the other rows.
WICK_OP(sparse_grad, keep) SparseRows sparse_grad(const Tensor& x);

}  // namespace wick
