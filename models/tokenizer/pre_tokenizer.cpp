#include "models/tokenizer/pre_tokenizer.hpp"

#include <wick/json.hpp>

#include <algorithm>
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
    if (end_ > begin_) sink_(piece_.part(begin_, end_));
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
  const std::string pattern = object_json({{"Regex", json_string(kGpt2Pattern)}});
  return split_at(TextPattern(Json::parse(pattern, "ByteLevel")), Behavior::Isolated);
}

/// Spells a word's bytes in the byte-level alphabet.
void spell_bytes(Piece word, RewrittenText& spelling) {
  spelling.text.clear();
  if (word.origins == nullptr) {
    append_spelling(spelling.text, word.text);
    return;
  }
  spelling.origins.clear();
  CancellationPoll poll;
  for (std::size_t at = 0; at < word.text.size(); ++at, poll()) {
    append_spelling(spelling.text, word.text.substr(at, 1));
    spelling.align(word, at);
  }
}

PreTokenizer byte_level(const Json& step) {
  const bool add_prefix_space = step["add_prefix_space"].boolean();
  const PreTokenizer words = step["use_regex"].boolean(true) ? split_as_gpt2() : keep_whole;
  return [=](Piece piece, const PieceSink& sink) {
    RewrittenText spaced;
    if (add_prefix_space && !piece.text.starts_with(' ')) {
      spaced = with_prefix(" ", piece);
      piece = spaced.piece(piece.is_first);
    }
    RewrittenText spelling;
    words(piece, [&](Piece word) {
      spell_bytes(word, spelling);
      sink(spelling.piece(word.is_first));
    });
  };
}

PreTokenizer metaspace(const Json& step) {
  const Metaspace space(step);
  const PreTokenizer words =
      step["split"].boolean(true)
          ? split_at(TextPattern::literal(space.replacement), Behavior::MergedWithNext)
          : keep_whole;
  return [=, blank = TextPattern::literal(" ")](Piece piece, const PieceSink& sink) {
    RewrittenText marked = blank.replace(piece, space.replacement);
    const bool prepends = space.prepend == Metaspace::Prepend::Always ||
                          (space.prepend == Metaspace::Prepend::First && piece.is_first);
    if (prepends && !marked.text.starts_with(space.replacement))
      marked = with_prefix(space.replacement, marked.piece(piece.is_first));
    words(marked.piece(piece.is_first), sink);
  };
}

bool prepends_to_first(const Json& step) {
  return step["type"].view() == "Metaspace" && Metaspace(step).prepend == Metaspace::Prepend::First;
}

void find_first_by_origin(Piece piece, const PieceSink& sink) {
  piece.is_first = piece.origins[0].start == 0;
  sink(piece);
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
    PreTokenizer next = make(step);
    if (has_normalizer && prepends_to_first(step))
      next = chain(find_first_by_origin, std::move(next));
    all = all ? chain(std::move(all), std::move(next)) : std::move(next);
  }
  return all ? all : keep_whole;
}

bool marks_first_word(const Json& settings) {
  return std::ranges::any_of(read_steps(settings, "pretokenizers"), prepends_to_first);
}

}  // namespace wick::models
