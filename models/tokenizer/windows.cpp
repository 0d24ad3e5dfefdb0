// A sliding window over a document. Each window is tokenized from its own start, because tokens
// depend on where a text begins, and is then counted once more with its own end.
#include "models/tokenizer/windows.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "base/fail.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

/// What lies between two tokens, from the worst place to cut to the best.
enum class Gap : std::uint8_t { InsideWord, Punctuation, SpacelessScript, Space };

struct Cut {
  /// The number of tokens before it.
  std::size_t tokens;
  std::size_t at;
  Gap gap;
};

/// True for the scripts that put no spaces between words: Thai, Lao, Tibetan, Myanmar, Khmer,
/// Japanese and Chinese.
bool is_spaceless(char32_t c) {
  return (c >= 0xE00 && c < 0x10A0) || (c >= 0x1780 && c < 0x1800) || (c >= 0x3040 && c < 0x3100) ||
         is_chinese(c);
}

/// The ideographic comma and full stop, and the full-width forms of "!", "," and "?".
bool ends_clause(char32_t c) {
  return c == 0x3001 || c == 0x3002 || c == 0xFF01 || c == 0xFF0C || c == 0xFF1F;
}

Gap gap_at(std::string_view text, std::size_t at, bool starts_word) {
  constexpr char32_t kZeroWidthJoiner = 0x200D;
  std::size_t back = at;
  const char32_t before = previous_character(text, back);
  const char32_t after = next_character(text, at);
  if (is_space(before) || is_space(after)) return Gap::Space;
  if (is_mark(after) || before == kZeroWidthJoiner || after == kZeroWidthJoiner)
    return Gap::InsideWord;
  if (ends_clause(before)) return Gap::Space;
  if (is_spaceless(before) || is_spaceless(after)) return Gap::SpacelessScript;
  const bool parts = starts_word || is_punctuation(before) || is_punctuation(after);
  return parts ? Gap::Punctuation : Gap::InsideWord;
}

/// Any cut in a spaceless script is as good as a space that is far away.
Gap at_a_distance(Gap gap) { return std::min(gap, Gap::SpacelessScript); }

/// Chooses among cuts that are listed from the nearest to the ideal place to the farthest.
Cut best_cut(std::span<const Cut> cuts) {
  const std::span<const Cut> close = cuts.first((cuts.size() + 1) / 2);
  const auto space = std::ranges::find(close, Gap::Space, &Cut::gap);
  if (space != close.end()) return *space;
  return *std::ranges::max_element(cuts, {}, [](const Cut& cut) { return at_a_distance(cut.gap); });
}

class WindowCutter {
 public:
  /// `room` is for the tokens of the text alone.
  WindowCutter(const TokenPipeline& pipeline, std::string_view document, std::size_t room,
               std::size_t overlap)
      : pipeline_(pipeline),
        document_(document.substr(0, before_spaces(document))),
        room_(std::min(room, SIZE_MAX / 8)),
        overlap_(overlap),
        lookahead_(6 * room_) {}

  std::vector<TextSpan> run() {
    std::vector<TextSpan> windows;
    std::size_t fresh = after_spaces(document_, 0);
    std::size_t start = fresh;
    Gap last_gap = Gap::Space;
    while (fresh < document_.size()) {
      std::optional<Window> window = window_at(start, fresh);
      // The overlap gives way if it leaves no room for the next word, which would fit without it.
      if (start < fresh && (!window || at_a_distance(window->gap) < at_a_distance(last_gap))) {
        const std::optional<Window> bare = window_at(fresh, fresh);
        if (!window || (bare && at_a_distance(bare->gap) > at_a_distance(window->gap)))
          window = bare;
      }
      if (!window) window = one_character(fresh);
      windows.push_back(
          {static_cast<std::int64_t>(window->start), static_cast<std::int64_t>(window->end)});
      lookahead_ = (window->end - window->start) / 4 * 5 + kLeastLookahead;
      fresh = after_spaces(document_, window->end);
      start = after_spaces(document_, window->next_start);
      last_gap = window->gap;
    }
    return windows;
  }

 private:
  struct Window {
    std::size_t start;
    std::size_t end;
    std::size_t next_start;
    Gap gap;
  };

  static constexpr std::size_t kLeastLookahead = 128;
  /// The lookahead ends inside a word, so this many of its last tokens are not relied on.
  static constexpr std::size_t kSpareTokens = 16;

  [[nodiscard]] std::size_t count(std::size_t start, std::size_t end) const {
    return pipeline_.tokenize(document_.substr(start, end - start)).size();
  }

  /// Tokenizes more than a window can hold, or else the rest of the document.
  [[nodiscard]] std::vector<LocatedToken> look_ahead(std::size_t start) const {
    const std::string_view rest = document_.substr(start);
    for (std::size_t size = lookahead_;; size *= 2) {
      size = std::min(size, rest.size());
      while (size < rest.size() && is_continuation(rest[size])) ++size;
      std::vector<LocatedToken> tokens = pipeline_.locate(rest.substr(0, size));
      if (size == rest.size() || tokens.size() > room_ + kSpareTokens) return tokens;
    }
  }

  /// The window from `start` that takes in the character at `fresh`, if there is room for it.
  [[nodiscard]] std::optional<Window> window_at(std::size_t start, std::size_t fresh) const {
    const std::vector<LocatedToken> tokens = look_ahead(start);
    if (tokens.size() <= room_)
      return Window{start, document_.size(), document_.size(), Gap::Space};

    // The cuts are listed from the last to the first.
    std::vector<Cut> cuts;
    for (std::size_t i = room_; i > 0; --i) {
      const std::size_t at = start + tokens[i].span.start;
      // Several tokens may share a character, and only the first of them has a cut before it.
      if (tokens[i].span.start > tokens[i - 1].span.start)
        cuts.push_back({i, at, gap_at(document_, at, tokens[i].word != tokens[i - 1].word)});
    }
    std::span<const Cut> ends(cuts.begin(), std::ranges::partition_point(cuts, [&](const Cut& cut) {
                                return cut.at > fresh;
                              }));
    while (!ends.empty()) {
      const Cut cut = best_cut(ends);
      const std::size_t end = before_spaces(document_.substr(0, cut.at));
      if (count(start, end) <= room_) return Window{start, end, overlap_start(cuts, cut), cut.gap};
      while (!ends.empty() && ends[0].tokens >= cut.tokens) ends = ends.subspan(1);
    }
    return std::nullopt;
  }

  /// Where the window after the one that ends at `end` starts.
  [[nodiscard]] std::size_t overlap_start(std::span<const Cut> cuts, const Cut& end) const {
    std::vector<Cut> starts;
    for (const Cut& cut : cuts) {
      if (cut.tokens < end.tokens && cut.tokens + overlap_ >= end.tokens &&
          at_a_distance(cut.gap) >= at_a_distance(end.gap))
        starts.push_back(cut);
    }
    std::ranges::reverse(starts);
    return starts.empty() ? end.at : best_cut(starts).at;
  }

  [[nodiscard]] Window one_character(std::size_t start) const {
    std::size_t end = start;
    next_character(document_, end);
    if (const std::size_t needed = count(start, end); needed > room_) {
      fail(ErrorKind::Value,
           "the character at offset {} takes {} tokens, but max_tokens leaves room for {}", start,
           needed, room_);
    }
    return {start, end, end, Gap::InsideWord};
  }

  const TokenPipeline& pipeline_;
  std::string_view document_;
  std::size_t room_;
  std::size_t overlap_;
  /// The bytes to tokenize first for a window. It follows the size of the window before.
  std::size_t lookahead_;
};

}  // namespace

std::vector<TextSpan> split_into_windows(const TokenPipeline& pipeline, std::string_view document,
                                         const WindowOptions& options) {
  const std::int64_t special = pipeline.post_processor.special_count(false);
  if (options.max_tokens <= special) {
    fail(ErrorKind::Value, "max_tokens is {}, but it must be more than the {} special tokens",
         options.max_tokens, special);
  }
  const std::int64_t room = options.max_tokens - special;
  if (options.overlap < 0 || options.overlap >= room) {
    fail(ErrorKind::Value, "overlap is {}, but with max_tokens of {} it must be from 0 to {}",
         options.overlap, options.max_tokens, room - 1);
  }
  return WindowCutter(pipeline, document, room, options.overlap).run();
}

}  // namespace wick::models
