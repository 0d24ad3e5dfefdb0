#include "models/tokenizer/pre_tokenizer.hpp"

#include <cstdint>
#include <string>
#include <utility>

#include "models/tokenizer/byte_alphabet.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/json_fields.hpp"
#include "models/tokenizer/metaspace.hpp"
#include "models/tokenizer/text_pattern.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

/// What a split does with each delimiter.
enum class Behavior : std::uint8_t {
  Removed,
  Isolated,
  MergedWithPrevious,
  MergedWithNext,
  Contiguous
};

Behavior read_behavior(const Json& value, std::optional<std::string_view> otherwise = {}) {
  return read_choice<Behavior>(value,
                               {{"Removed", Behavior::Removed},
                                {"Isolated", Behavior::Isolated},
                                {"MergedWithPrevious", Behavior::MergedWithPrevious},
                                {"MergedWithNext", Behavior::MergedWithNext},
                                {"Contiguous", Behavior::Contiguous}},
                               otherwise);
}

/// Splits a piece at the matches that are passed to `match`. With `invert`, the delimiters are the
/// text between the matches.
class Splitter {
 public:
  Splitter(Piece piece, const PieceSink& sink, Behavior behavior, bool invert = false)
      : piece_(piece), sink_(sink), behavior_(behavior), invert_(invert) {}

  void match(std::size_t begin, std::size_t end) {
    if (begin > end_) add(begin, invert_);
    add(end, !invert_);
  }

  void finish() {
    if (piece_.text.size() > end_) add(piece_.text.size(), invert_);
    flush();
  }

 private:
  void add(std::size_t end, bool is_delimiter) {
    if (!joins_previous(is_delimiter)) flush();
    end_ = end;
    if (is_delimiter && behavior_ == Behavior::Removed) begin_ = end;
    was_delimiter_ = is_delimiter;
  }

  [[nodiscard]] bool joins_previous(bool is_delimiter) const {
    switch (behavior_) {
      case Behavior::MergedWithPrevious: return is_delimiter && !was_delimiter_;
      case Behavior::MergedWithNext: return !is_delimiter && was_delimiter_;
      case Behavior::Contiguous: return is_delimiter == was_delimiter_;
      default: return false;
    }
  }

  void flush() {
    if (end_ > begin_)
      sink_({piece_.text.substr(begin_, end_ - begin_), piece_.is_first && begin_ == 0});
    begin_ = end_;
  }

  Piece piece_;
  const PieceSink& sink_;
  Behavior behavior_;
  bool invert_;
  /// The bounds of the current word, which the next part may still extend.
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool was_delimiter_ = false;
};

PreTokenizer split_at(bool (*is_delimiter)(char32_t), Behavior behavior) {
  return [=](Piece piece, const PieceSink& sink) {
    Splitter splitter(piece, sink, behavior);
    CancellationPoll poll;
    for (std::size_t at = 0; at < piece.text.size(); poll()) {
      const std::size_t begin = at;
      if (is_delimiter(next_character(piece.text, at))) splitter.match(begin, at);
    }
    splitter.finish();
  };
}

PreTokenizer split_at(const TextPattern& pattern, Behavior behavior, bool invert = false) {
  return [=](Piece piece, const PieceSink& sink) {
    Splitter splitter(piece, sink, behavior, invert);
    pattern.each_match(piece.text,
                       [&](std::size_t begin, std::size_t end) { splitter.match(begin, end); });
    splitter.finish();
  };
}

void keep_whole(Piece piece, const PieceSink& sink) { sink(piece); }

PreTokenizer chain(PreTokenizer first, PreTokenizer second) {
  return
      [first = std::move(first), second = std::move(second)](Piece piece, const PieceSink& sink) {
        first(piece, [&](Piece word) { second(word, sink); });
      };
}

PreTokenizer whitespace_split(const Json& /*step*/) {
  return split_at(is_space, Behavior::Removed);
}

PreTokenizer bert(const Json& step) {
  return chain(whitespace_split(step), split_at(is_punctuation, Behavior::Isolated));
}

PreTokenizer whitespace(const Json& step) {
  return chain(whitespace_split(step), split_at(is_word_character, Behavior::Contiguous));
}

PreTokenizer punctuation(const Json& step) {
  return split_at(is_punctuation, read_behavior(step["behavior"], "Isolated"));
}

PreTokenizer digits(const Json& step) {
  return split_at(is_number,
                  step["individual_digits"].boolean() ? Behavior::Isolated : Behavior::Contiguous);
}

PreTokenizer split(const Json& step) {
  return split_at(TextPattern(step["pattern"]), read_behavior(step["behavior"]),
                  step["invert"].boolean(false));
}

PreTokenizer split_as_gpt2() {
  constexpr std::string_view kPattern =
      R"({"Regex": "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|)"
      R"(\\s+(?!\\S)|\\s+"})";
  return split_at(TextPattern(Json::parse(kPattern, "ByteLevel")), Behavior::Isolated);
}

PreTokenizer byte_level(const Json& step) {
  const bool add_prefix_space = step["add_prefix_space"].boolean();
  const PreTokenizer words = step["use_regex"].boolean(true) ? split_as_gpt2() : keep_whole;
  return [=](Piece piece, const PieceSink& sink) {
    std::string spaced;
    if (add_prefix_space && !piece.text.starts_with(' '))
      piece.text = spaced.assign(" ").append(piece.text);
    std::string spelling;
    words(piece, [&](Piece word) {
      spelling.clear();
      append_spelling(spelling, word.text);
      sink({spelling, word.is_first});
    });
  };
}

PreTokenizer metaspace(const Json& step) {
  const Metaspace space(step);
  const PreTokenizer words =
      step["split"].boolean(true)
          ? split_at(TextPattern::literal(space.replacement), Behavior::MergedWithNext)
          : keep_whole;
  return [=](Piece piece, const PieceSink& sink) {
    std::string text = replace_all(piece.text, " ", space.replacement);
    const bool prepends = space.prepend == Metaspace::Prepend::Always ||
                          (space.prepend == Metaspace::Prepend::First && piece.is_first);
    if (prepends && !text.starts_with(space.replacement)) text.insert(0, space.replacement);
    words({text, piece.is_first}, sink);
  };
}

}  // namespace

PreTokenizer read_pre_tokenizer(const Json& settings, bool has_normalizer) {
  PreTokenizer all;
  for (const Json& step : read_steps(settings, "pretokenizers")) {
    const auto make = read_choice<PreTokenizer (*)(const Json&)>(
        step["type"], {{"BertPreTokenizer", bert},
                       {"ByteLevel", byte_level},
                       {"Whitespace", whitespace},
                       {"WhitespaceSplit", whitespace_split},
                       {"Punctuation", punctuation},
                       {"Digits", digits},
                       {"Split", split},
                       {"Metaspace", metaspace}});
    // The scheme "first" would need to know whether the normalizer removed the first characters.
    if (make == metaspace && has_normalizer && Metaspace(step).prepend == Metaspace::Prepend::First)
      step["prepend_scheme"].refuse("which Wick does not support after a normalizer");
    all = all ? chain(std::move(all), make(step)) : make(step);
  }
  return all ? all : keep_whole;
}

}  // namespace wick::models
