#pragma once

#include <wick/onnx.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/serving/text_network.hpp"

namespace wick::models {

/// The name of a graph's input or output, in lower case and without TensorFlow's ":0".
std::string plain_name(std::string_view name);

/// Turns a batch of tokens into the inputs that an ONNX graph declares.
class GraphFeeder {
 public:
  /// An input that it cannot make is an error, which names `file`, unless the graph can do without.
  GraphFeeder(const onnx::Model& model, const std::string& file, std::int64_t pad_id,
              std::int64_t first_position);

  /// Where the graph has fixed sizes, the batch is filled up to them. Floating inputs are made in
  /// `floats`, if the model has been cast to that.
  [[nodiscard]] StateDict operator()(const Batch& batch, std::optional<DType> floats) const;

  [[nodiscard]] bool has_mask() const { return has(Role::Mask); }
  [[nodiscard]] std::optional<std::int64_t> fixed_rows() const { return rows_; }
  [[nodiscard]] std::optional<std::int64_t> fixed_tokens() const { return tokens_; }

 private:
  /// `Past` is a decoder's KV cache, which is fed empty, and `UsesPast` says so to the graph.
  enum class Role : std::uint8_t { Ids, Mask, Types, Positions, Past, UsesPast };
  struct Input {
    onnx::ValueInfo declared;
    Role role;
  };

  static std::optional<Role> role_of(const onnx::ValueInfo& input);
  [[nodiscard]] bool has(Role role) const;
  [[nodiscard]] Tensor values_of(const Input& input, const Batch& batch) const;
  [[nodiscard]] Tensor filled_up(Tensor values, std::int64_t padding) const;

  std::vector<Input> inputs_;
  std::optional<std::int64_t> rows_;
  std::optional<std::int64_t> tokens_;
  std::int64_t pad_id_;
  std::int64_t first_position_;
};

}  // namespace wick::models
