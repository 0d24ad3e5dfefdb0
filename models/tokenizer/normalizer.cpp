#include "models/tokenizer/normalizer.hpp"

#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/json_fields.hpp"
#include "models/tokenizer/normal_forms.hpp"
#include "models/tokenizer/text_pattern.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

/// Builds a new text by calling `write` to append the replacement for each character.
std::string map_characters(std::string_view text, const auto& write) {
  std::string result;
  result.reserve(text.size());
  CancellationPoll poll;
  for (std::size_t at = 0; at < text.size(); poll()) write(result, next_character(text, at));
  return result;
}

struct BertNormalizer {
  std::string operator()(std::string_view text) const {
    std::string result = map_characters(text, [&](std::string& to, char32_t c) { clean(to, c); });
    if (strip_accents) result = to_normal_form(result, NormalForm::NFD);
    if (!strip_accents && !lowercase) return result;
    return map_characters(result, [&](std::string& to, char32_t c) {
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
  return [](std::string_view text) { return to_normal_form(text, Form); };
}

Normalizer::Step lowercase(const Json& /*step*/) {
  return [](std::string_view text) { return map_characters(text, append_lowercase); };
}

Normalizer::Step strip_accents(const Json& /*step*/) {
  return [](std::string_view text) {
    return map_characters(text, [](std::string& to, char32_t c) {
      if (!is_mark(c)) append(to, c);
    });
  };
}

Normalizer::Step strip_normalizer(const Json& step) {
  const bool left = step["strip_left"].boolean();
  const bool right = step["strip_right"].boolean();
  return [=](std::string_view text) {
    if (left) text.remove_prefix(after_spaces(text, 0));
    return std::string(right ? text.substr(0, before_spaces(text)) : text);
  };
}

Normalizer::Step replace_normalizer(const Json& step) {
  return [pattern = TextPattern(step["pattern"]), content = step["content"].string()](
             std::string_view text) { return pattern.replace(text, content); };
}

Normalizer::Step prepend(const Json& step) {
  return [prefix = step["prepend"].string()](std::string_view text) {
    return text.empty() ? std::string() : prefix + std::string(text);
  };
}

}  // namespace

Normalizer::Normalizer(const Json& settings) {
  for (const Json& step : read_steps(settings, "normalizers")) {
    const auto make =
        read_choice<Step (*)(const Json&)>(step["type"], {{"BertNormalizer", bert_normalizer},
                                                          {"NFC", normal_form<NormalForm::NFC>},
                                                          {"NFD", normal_form<NormalForm::NFD>},
                                                          {"NFKC", normal_form<NormalForm::NFKC>},
                                                          {"NFKD", normal_form<NormalForm::NFKD>},
                                                          {"Lowercase", lowercase},
                                                          {"StripAccents", strip_accents},
                                                          {"Strip", strip_normalizer},
                                                          {"Replace", replace_normalizer},
                                                          {"Prepend", prepend}});
    steps_.push_back(make(step));
  }
}

std::string Normalizer::operator()(std::string_view text) const {
  std::string result(text);
  for (const Step& step : steps_) result = step(result);
  return result;
}

}  // namespace wick::models
