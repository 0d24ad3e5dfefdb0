// Chooses the outputs of an ONNX graph that a task reads. Exporters often leave their shapes
// undeclared, so it goes by the results of a trial run.
#pragma once

#include <wick/models/transformer.hpp>
#include <wick/state_dict.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/json.hpp"

namespace wick::models {

/// What a task wants of a graph.
struct GraphUse {
  /// `None` is for embedding.
  Head head = Head::None;
  /// What errors call the task's job, such as "tag texts".
  std::string_view job;
  /// Whether the task can pool the tokens' states, and so prefers them to a pooled output.
  bool has_pooling = false;
};

struct GraphOutputs {
  /// `results` are those for a batch of `tokens` columns. It is an error if none suits.
  static GraphOutputs choose(const StateDict& results, std::int64_t tokens, const GraphUse& use,
                             const Json& config, const std::string& file);

  /// Returns [rows, tokens, width] or [rows, width], without what lies beyond those sizes.
  [[nodiscard]] Tensor take(const StateDict& results, std::int64_t rows, std::int64_t tokens) const;

  /// One name, or those of the start and the end logits.
  std::vector<std::string> names;
  bool is_per_token = false;
  std::int64_t width = 0;
};

}  // namespace wick::models
