#pragma once

#include <functional>
#include <vector>

#include "models/hub/json.hpp"
#include "models/tokenizer/piece.hpp"

namespace wick::models {

/// Rewrites text before it is split.
class Normalizer {
 public:
  using Step = std::function<RewrittenText(Piece)>;

  Normalizer() = default;
  explicit Normalizer(const Json& settings);

  [[nodiscard]] bool empty() const { return steps_.empty(); }
  RewrittenText operator()(Piece piece) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace wick::models
