// What the tasks on text need of their network, which is a transformer or an ONNX graph.
#pragma once

#include <wick/models/transformer.hpp>

#include <cstdint>
#include <string>
#include <vector>

#include "models/hub/json.hpp"

namespace wick::models {

/// Rows of tokens that are padded on the right, on the network's device.
struct Batch {
  Tensor input_ids;
  /// It has a mask only if a row is padded, and type ids only if one of them is not 0.
  TransformerInputs inputs;
  /// [rows, 1].
  Tensor lengths;
  /// Each row's index in the caller's list.
  std::vector<std::int64_t> places;
};

/// The batches that a network takes.
struct BatchRules {
  /// Whether rows of different lengths may share a batch.
  bool mixes_lengths = true;
  std::int64_t most_rows = INT64_MAX;
  std::int64_t pad_id = 0;
  bool reads_type_ids = true;
};

/// Any number of threads may run one.
class TextNetwork : wick::detail::Pinned {
 public:
  virtual ~TextNetwork() = default;

  /// The module that has the weights.
  [[nodiscard]] virtual nn::Module& module() = 0;
  /// It is an error if the network is no transformer of Wick's.
  [[nodiscard]] virtual Transformer& transformer() = 0;
  [[nodiscard]] virtual Device device() const = 0;
  [[nodiscard]] virtual BatchRules batch_rules() const = 0;
  /// The most tokens in a row.
  [[nodiscard]] virtual std::int64_t max_length() const = 0;

  /// Whether `encode` gives one vector for each row, and not for each token.
  [[nodiscard]] virtual bool pools() const = 0;
  /// The length of those vectors.
  [[nodiscard]] virtual std::int64_t width() const = 0;
  /// For a network with no head: [rows, tokens, width], or [rows, width] if it `pools`. With
  /// `first_only` there may be one token's.
  [[nodiscard]] virtual Tensor encode(const Batch& batch, bool first_only) const = 0;

  [[nodiscard]] virtual const std::vector<std::string>& labels() const = 0;
  /// The config's `problem_type`, if it describes the head. It may be null.
  [[nodiscard]] virtual Json problem_type() const = 0;
  /// The head's logits, in the shape that `Head` gives.
  [[nodiscard]] virtual Tensor logits(const Batch& batch) const = 0;
};

}  // namespace wick::models
