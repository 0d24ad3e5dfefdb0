#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/hub/json.hpp"

namespace wick::models {

/// Turns the tokens of one text back into text, whether they come all at once or one by one. It has
/// state, so each text needs a copy of an unused decoder.
class Decoder {
 public:
  using Tokens = std::vector<std::string>;
  /// Rewrites the next tokens in place. It may hold some back until `last`.
  using Step = std::function<void(Tokens& tokens, bool last)>;

  explicit Decoder(const Json& settings);

  /// Returns the text that these tokens complete.
  std::string operator()(Tokens tokens, bool last);

 private:
  std::vector<Step> steps_;
};

}  // namespace wick::models
