#include "models/tokenizer/normalizer.hpp"

#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/charsmap.hpp"
#include "models/tokenizer/json_fields.hpp"
#include "models/tokenizer/normal_forms.hpp"
#include "models/tokenizer/text_pattern.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

/// Builds a new text by calling `write` to append the replacement for each character.
RewrittenText map_characters(Piece piece, const auto& write) {
  RewrittenText result;
  result.text.reserve(piece.text.size());
  CancellationPoll poll;
  if (piece.origins == nullptr) {
    for (std::size_t at = 0; at < piece.text.size(); poll())
      write(result.text, next_character(piece.text, at));
    return result;
  }
  for (std::size_t at = 0; at < piece.text.size(); poll()) {
    write(result.text, next_character(piece.text, at));
    result.align(piece, at - 1);
  }
  return result;
}

struct BertNormalizer {
  RewrittenText operator()(Piece piece) const {
    RewrittenText result =
        map_characters(piece, [&](std::string& to, char32_t c) { clean(to, c); });
    if (strip_accents) result = to_normal_form(result.piece(piece.is_first), NormalForm::NFD);
    if (!strip_accents && !lowercase) return result;
    return map_characters(result.piece(piece.is_first), [&](std::string& to, char32_t c) {
      if (strip_accents && is_nonspacing_mark(c)) return;
      lowercase ? append_lowercase(to, c) : append(to, c);
    });
  }

  void clean(std::string& to, char32_t c) const {
    if (clean_text && (c <= ' ' || c > '~')) {
      if (c == 0xFFFD || (is_control(c) && c != '\t' && c != '\n' && c != '\r')) return;
      if (is_space(c)) c = ' ';
    }
    const bool stands_alone = handle_chinese_chars && c >= 0x80 && is_chinese(c);
    if (stands_alone) to += ' ';
    append(to, c);
    if (stands_alone) to += ' ';
  }

  bool clean_text;
  bool handle_chinese_chars;
  bool strip_accents;
  bool lowercase;
};

Normalizer::Step bert_normalizer(const Json& step) {
  const bool lowercase = step["lowercase"].boolean();
  return BertNormalizer{step["clean_text"].boolean(), step["handle_chinese_chars"].boolean(),
                        step["strip_accents"].boolean(lowercase), lowercase};
}

template <NormalForm Form>
Normalizer::Step normal_form(const Json& /*step*/) {
  return [](Piece piece) { return to_normal_form(piece, Form); };
}

Normalizer::Step lowercase(const Json& /*step*/) {
  return [](Piece piece) { return map_characters(piece, append_lowercase); };
}

Normalizer::Step strip_accents(const Json& /*step*/) {
  return [](Piece piece) {
    return map_characters(piece, [](std::string& to, char32_t c) {
      if (!is_mark(c)) append(to, c);
    });
  };
}

/// SentencePiece's clean-up for machine translation, which drops control characters and turns
/// invisible ones into spaces.
Normalizer::Step nmt(const Json& /*step*/) {
  return [](Piece piece) {
    return map_characters(piece, [](std::string& to, char32_t c) {
      constexpr std::u32string_view kBlanks =
          U"\t\n\f\r\x1680\x200B\x200C\x200D\x200E\x200F\x2028\x2029\x2581\xFEFF\xFFFD";
      if (kBlanks.find(c) != std::u32string_view::npos) {
        to += ' ';
      } else if (c == 0 || (c >= ' ' && c != 0x7F && c != 0x8F && c != 0x9F)) {
        append(to, c);
      }
    });
  };
}

Normalizer::Step strip_normalizer(const Json& step) {
  const bool left = step["strip_left"].boolean();
  const bool right = step["strip_right"].boolean();
  return [=](Piece piece) {
    const std::size_t begin = left ? after_spaces(piece.text, 0) : 0;
    const std::size_t end = right ? before_spaces(piece.text) : piece.text.size();
    RewrittenText result;
    if (begin < end) result.copy(piece.part(begin, end));
    return result;
  };
}

Normalizer::Step replace_normalizer(const Json& step) {
  return [pattern = TextPattern(step["pattern"]), content = step["content"].string()](Piece piece) {
    return pattern.replace(piece, content);
  };
}

Normalizer::Step prepend(const Json& step) {
  return [prefix = step["prepend"].string()](Piece piece) { return with_prefix(prefix, piece); };
}

Normalizer::Step precompiled(const Json& step) { return Charsmap(step["precompiled_charsmap"]); }

}  // namespace

Normalizer::Normalizer(const Json& settings) {
  for (const Json& step : read_steps(settings, "normalizers")) {
    const auto make =
        read_choice<Step (*)(const Json&)>(step["type"], {{"BertNormalizer", bert_normalizer},
                                                          {"NFC", normal_form<NormalForm::NFC>},
                                                          {"NFD", normal_form<NormalForm::NFD>},
                                                          {"NFKC", normal_form<NormalForm::NFKC>},
                                                          {"NFKD", normal_form<NormalForm::NFKD>},
                                                          {"Nmt", nmt},
                                                          {"Lowercase", lowercase},
                                                          {"StripAccents", strip_accents},
                                                          {"Strip", strip_normalizer},
                                                          {"Replace", replace_normalizer},
                                                          {"Prepend", prepend},
                                                          {"Precompiled", precompiled}});
    steps_.push_back(make(step));
  }
}

RewrittenText Normalizer::operator()(Piece piece) const {
  RewrittenText result;
  result.copy(piece);
  for (const Step& step : steps_) result = step(result.piece(piece.is_first));
  return result;
}

}  // namespace wick::models
