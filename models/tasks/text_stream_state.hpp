#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "models/serving/stop_strings.hpp"
#include "models/serving/token_stream.hpp"

namespace wick::models {

/// Leaves out the text of each later token that `is_hidden` picks, so that stop strings do not see
/// it either. The token still counts among the ids.
inline void hide_tokens(TextStream& stream, std::function<bool(std::int64_t)> is_hidden);

struct TextStream::State {
  /// `prompt` is what the generated tokens follow, which for an encoder-decoder is its start token.
  /// The options already have the model's defaults.
  State(std::shared_ptr<const CausalLM> shared, const Tokenizer& tokenizer,
        std::span<const std::int64_t> prompt, const GenerateOptions& options,
        Constraints constraints);

  /// What the reader gets of a decoded piece: nothing of the prompt, or from a stop string on.
  std::string shown(std::string piece);

  /// These two keep `hide_tokens` out of the public header.
  static State& of(TextStream& stream) { return *stream.state_; }
  friend void hide_tokens(TextStream& stream, std::function<bool(std::int64_t)> is_hidden) {
    of(stream).is_hidden = std::move(is_hidden);
  }

  /// The encoder-decoder that `model` refers to, if it is one.
  std::shared_ptr<const Transformer> owner;
  std::shared_ptr<const CausalLM> model;
  Tokenizer tokenizer;
  TokenStream tokens;
  DecodeStream decoder;
  /// It may be empty.
  std::function<bool(std::int64_t)> is_hidden;
  StopStrings stops;
  std::vector<std::int64_t> prompt_ids;
  /// The end of the prompt, which the decoder holds back in case more bytes of a character follow.
  std::string held_back;
};

}  // namespace wick::models
