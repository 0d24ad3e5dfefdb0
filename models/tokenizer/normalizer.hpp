#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/json.hpp"

namespace wick::models {

/// Rewrites text before it is split.
class Normalizer {
 public:
  using Step = std::function<std::string(std::string_view)>;

  explicit Normalizer(const Json& settings);

  [[nodiscard]] bool empty() const { return steps_.empty(); }
  std::string operator()(std::string_view text) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace wick::models
