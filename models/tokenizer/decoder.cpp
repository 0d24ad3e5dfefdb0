#include "models/tokenizer/decoder.hpp"

#include <wick/text.hpp>

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "models/tokenizer/byte_alphabet.hpp"
#include "models/tokenizer/json_fields.hpp"
#include "models/tokenizer/metaspace.hpp"
#include "models/tokenizer/text_pattern.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

using Tokens = Decoder::Tokens;

/// Makes a step that rewrites each token at once. `rewrite` is told whether it is the text's first.
Decoder::Step each_token(auto rewrite) {
  return [rewrite = std::move(rewrite), is_first = true](Tokens& tokens, bool /*last*/) mutable {
    for (std::string& token : tokens) rewrite(token, std::exchange(is_first, false));
  };
}

void clean_up(std::string& token) {
  constexpr auto kChanges =
      std::to_array<std::pair<std::string_view, std::string_view>>({{" .", "."},
                                                                    {" ?", "?"},
                                                                    {" !", "!"},
                                                                    {" ,", ","},
                                                                    {" ' ", "'"},
                                                                    {" n't", "n't"},
                                                                    {" 'm", "'m"},
                                                                    {" do not", " don't"},
                                                                    {" 's", "'s"},
                                                                    {" 've", "'ve"},
                                                                    {" 're", "'re"}});
  for (const auto& [from, to] : kChanges) {
    if (token.find(from) != std::string::npos) token = replace_all(token, from, to);
  }
}

Decoder::Step word_piece(const Json& step) {
  return each_token([prefix = step["prefix"].string(), cleanup = step["cleanup"].boolean()](
                        std::string& token, bool is_first) {
    if (!is_first) token = token.starts_with(prefix) ? token.substr(prefix.size()) : ' ' + token;
    if (cleanup) clean_up(token);
  });
}

Decoder::Step byte_level_decoder(const Json& /*step*/) {
  return [bytes = std::string()](Tokens& tokens, bool last) mutable {
    for (const std::string& token : tokens) append_spelled_bytes(bytes, token);
    tokens.assign(1, take_text(bytes, last));
  };
}

Decoder::Step bpe(const Json& step) {
  if (step["suffix"].view().empty()) step["suffix"].refuse("but it must not be empty");
  return [suffix = step["suffix"].string(), held = std::optional<std::string>()](
             Tokens& tokens, bool last) mutable {
    // The suffix becomes a space in every token but the last, so each is held until the next
    // arrives.
    Tokens done;
    for (std::string& token : tokens) {
      if (held) done.push_back(replace_all(*held, suffix, " "));
      held = std::move(token);
    }
    if (last && held) done.push_back(replace_all(*held, suffix, ""));
    tokens = std::move(done);
  };
}

Decoder::Step metaspace_decoder(const Json& step) {
  return each_token([space = Metaspace(step)](std::string& token, bool is_first) {
    const bool drops = is_first && space.prepend != Metaspace::Prepend::Never;
    token = replace_all(token, space.replacement, drops ? "" : " ");
  });
}

Decoder::Step replace_decoder(const Json& step) {
  return each_token([pattern = TextPattern(step["pattern"]), content = step["content"].string()](
                        std::string& token, bool /*is_first*/) {
    token = pattern.replace({token, true}, content).text;
  });
}

/// Parses a byte fallback token, such as "<0x0A>".
std::optional<char> byte_of(std::string_view token) {
  if (token.size() != 6 || !token.starts_with("<0x") || !token.ends_with('>')) return std::nullopt;
  unsigned char byte = 0;
  if (std::from_chars(&token[3], &token[5], byte, 16).ptr != &token[5]) return std::nullopt;
  return static_cast<char>(byte);
}

Decoder::Step byte_fallback(const Json& /*step*/) {
  return [bytes = std::string()](Tokens& tokens, bool last) mutable {
    Tokens done;
    // One invalid byte turns its whole run into U+FFFD, so a run is held back until it ends.
    const auto end_run = [&] {
      if (valid_utf8_length(bytes) < bytes.size()) {
        done.insert(done.end(), bytes.size(), std::string(kReplacementCharacter));
      } else if (!bytes.empty()) {
        done.push_back(bytes);
      }
      bytes.clear();
    };
    for (std::string& token : tokens) {
      if (const std::optional<char> byte = byte_of(token)) {
        bytes += *byte;
      } else {
        end_run();
        done.push_back(std::move(token));
      }
    }
    if (last) end_run();
    tokens = std::move(done);
  };
}

/// Joins all the tokens into one.
Decoder::Step fuse(const Json& /*step*/) {
  return [text = std::string()](Tokens& tokens, bool last) mutable {
    for (const std::string& token : tokens) text += token;
    tokens.clear();
    if (last) tokens.push_back(std::move(text));
  };
}

/// Removes up to `most` copies of `content` from the start, and returns how many of `most` are
/// left.
std::int64_t strip_start(std::string& token, std::string_view content, std::int64_t most) {
  std::size_t at = 0;
  for (; most > 0 && std::string_view(token).substr(at).starts_with(content); --most)
    at += content.size();
  token.erase(0, at);
  return most;
}

Decoder::Step strip_decoder(const Json& step) {
  return each_token(
      [content = read_character(step["content"]), start = read_size(step["start"], INT64_MAX),
       stop = read_size(step["stop"], INT64_MAX)](std::string& token, bool /*is_first*/) {
        strip_start(token, content, start);
        for (std::int64_t i = 0; i < stop && token.ends_with(content); ++i)
          token.resize(token.size() - content.size());
      });
}

/// The Strip step with a `stop` of 0, for one fused token that arrives in parts.
Decoder::Step strip_parts(const Json& step) {
  return each_token(
      [content = read_character(step["content"]), most = read_size(step["start"], INT64_MAX)](
          std::string& part, bool /*is_first*/) mutable {
        most = strip_start(part, content, most);
        if (!part.empty()) most = 0;
      });
}

}  // namespace

Decoder::Decoder(const Json& settings) {
  if (settings.is_null()) {
    steps_.push_back(each_token([](std::string& token, bool is_first) {
      if (!is_first) token.insert(0, " ");
    }));
  }
  // After ByteLevel or Fuse, the whole text is one token. It is passed on in parts while the later
  // steps allow that, because a stream would otherwise give nothing until its end.
  bool in_parts = false;
  for (const Json& step : read_steps(settings, "decoders")) {
    const auto make =
        read_choice<Step (*)(const Json&)>(step["type"], {{"WordPiece", word_piece},
                                                          {"ByteLevel", byte_level_decoder},
                                                          {"BPEDecoder", bpe},
                                                          {"Metaspace", metaspace_decoder},
                                                          {"Replace", replace_decoder},
                                                          {"ByteFallback", byte_fallback},
                                                          {"Fuse", fuse},
                                                          {"Strip", strip_decoder}});
    if (make == fuse) {
      in_parts = true;
    } else if (in_parts && make == strip_decoder && step["stop"].integer() == 0) {
      steps_.push_back(strip_parts(step));
    } else {
      if (in_parts) steps_.push_back(fuse(step));
      steps_.push_back(make(step));
      in_parts = make == byte_level_decoder;
    }
  }
}

std::string Decoder::operator()(Tokens tokens, bool last) {
  for (Step& step : steps_) step(tokens, last);
  std::string text;
  for (const std::string& token : tokens) text += token;
  return text;
}

}  // namespace wick::models
