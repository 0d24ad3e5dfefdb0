#include "models/tokenizer/text_pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <new>
#include <utility>

#include "base/fail.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/regex_syntax.hpp"
#include "models/tokenizer/unicode_versions.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

constexpr std::size_t kMostRegexBytes = 100'000;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <class T>
Owned<T> own(T* object, void (*release)(T*)) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, release};
}

std::string message_of(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

PCRE2_SPTR units_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

/// Copies the text with each character that PCRE2 may be too old to know replaced by its stand-in.
/// Offsets do not change. The result is empty if nothing needs replacing.
std::string with_stand_ins(std::string_view text) {
  std::string copy;
  CancellationPoll poll;
  for (std::size_t at = 0; at < text.size(); poll()) {
    if (static_cast<unsigned char>(text[at]) < 0xE0) {
      ++at;
      continue;
    }
    const char32_t c = next_character(text, at);
    if (stand_in(c) == c) continue;
    if (copy.empty()) copy = text;
    std::string bytes;
    append(bytes, stand_in(c));
    copy.replace(at - bytes.size(), bytes.size(), bytes);
  }
  return copy;
}

std::string translated(const Json& source) {
  if (source.view().size() > kMostRegexBytes)
    source.refuse(text("but the limit for a regular expression is {} bytes", kMostRegexBytes));
  const auto [pattern, unsupported] = to_pcre2_syntax(source.view());
  if (!unsupported.empty()) source.refuse(text(R"(whose "{}" Wick does not support)", unsupported));
  return pattern;
}

/// Returns null on failure, and sets `error` to PCRE2's code.
Owned<pcre2_code> compile(std::string_view pattern, std::uint32_t options, int& error) {
  const auto context = own(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
  pcre2_set_newline(context.get(), PCRE2_NEWLINE_LF);
  PCRE2_SIZE offset = 0;
  pcre2_code* code = pcre2_compile(units_of(pattern), pattern.size(),
                                   PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | options, &error,
                                   &offset, context.get());
  if (error == PCRE2_ERROR_HEAP_FAILED) throw std::bad_alloc();
  return {code, pcre2_code_free};
}

/// Checks for cancellation from PCRE2's callouts. No exception may pass through its C frames.
struct CancellationCallout {
  static int callout(pcre2_callout_block* /*block*/, void* data) {
    auto& cancellation = *static_cast<CancellationCallout*>(data);
    try {
      cancellation.poll();
      return 0;
    } catch (...) {
      cancellation.error = std::current_exception();
      return PCRE2_ERROR_CALLOUT;
    }
  }

  CancellationPoll poll;
  std::exception_ptr error;
};

void each_occurrence(std::string_view text, std::string_view part, const auto& visit) {
  CancellationPoll poll;
  for (std::size_t at = text.find(part); at != std::string_view::npos;
       at = text.find(part, at + part.size())) {
    visit(at, at + part.size());
    poll();
  }
}

/// Replaces each match with `content`. `search` receives the function to call for each match.
RewrittenText replace_matches(Piece piece, std::string_view content, const auto& search) {
  RewrittenText result;
  std::size_t done = 0;
  search([&](std::size_t begin, std::size_t end) {
    result.copy(piece.part(done, begin));
    result.text += content;
    result.align_before(piece, end);
    done = end;
  });
  result.copy(piece.part(done, piece.text.size()));
  return result;
}

}  // namespace

class TextPattern::Regex {
 public:
  explicit Regex(const Json& source) : pattern_(translated(source)), source_(source.dump()) {
    int error = 0;
    code_ = compile(pattern_, 0, error);
    if (!code_) source.refuse("which Wick cannot compile: " + message_of(error));
    // If JIT compilation fails, as where memory may not be executable, PCRE2 uses its interpreter.
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
  }

  void each_match(std::string_view text, const Visit& visit) const {
    const std::string copy = with_stand_ins(text);
    if (!copy.empty()) text = copy;
    const auto match = own(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    const PCRE2_SIZE* range = pcre2_get_ovector_pointer(match.get());
    std::size_t last_end = std::string_view::npos;
    CancellationPoll poll;
    for (std::size_t at = 0; find(text, at, match.get());) {
      poll(1 + range[1] - at);
      // An empty match does not count right after another match.
      if (range[1] != last_end) {
        visit(range[0], range[1]);
        at = last_end = range[1];
      } else if (at < text.size()) {
        next_character(text, at);
      } else {
        break;
      }
    }
  }

 private:
  bool find(std::string_view text, std::size_t at, pcre2_match_data* match) const {
    int outcome = pcre2_match(code_.get(), units_of(text), text.size(), at, PCRE2_NO_UTF_CHECK,
                              match, nullptr);
    if (outcome < PCRE2_ERROR_NOMATCH) outcome = find_with_interpreter(text, at, match);
    if (outcome == PCRE2_ERROR_NOMEMORY) throw std::bad_alloc();
    if (outcome < PCRE2_ERROR_NOMATCH) {
      fail(ErrorKind::Value, "the tokenizer's pattern {} failed at byte {} of a text: {}", source_,
           at, message_of(outcome));
    }
    return outcome >= 0;
  }

  /// Retries a match that exceeded the default limits. The interpreter keeps its stack on the heap.
  /// Its step limit grows with the text, so catastrophic backtracking still ends.
  int find_with_interpreter(std::string_view text, std::size_t at, pcre2_match_data* match) const {
    const auto context = own(pcre2_match_context_create(nullptr), pcre2_match_context_free);
    const auto steps = std::min<std::uint64_t>(UINT32_MAX, 10'000'000 + 100 * text.size());
    pcre2_set_match_limit(context.get(), steps);
    pcre2_set_depth_limit(context.get(), steps);
    CancellationCallout cancellation;
    pcre2_set_callout(context.get(), CancellationCallout::callout, &cancellation);
    // The callouts can make a pattern too large for PCRE2, and it then runs without them.
    int error = 0;
    const Owned<pcre2_code> watched = compile(pattern_, PCRE2_AUTO_CALLOUT, error);
    const int outcome = pcre2_match((watched ? watched : code_).get(), units_of(text), text.size(),
                                    at, PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT, match, context.get());
    if (cancellation.error) std::rethrow_exception(cancellation.error);
    return outcome;
  }

  std::string pattern_;
  Owned<pcre2_code> code_{nullptr, pcre2_code_free};
  std::string source_;
};

TextPattern::TextPattern(const Json& pattern) {
  if (pattern.contains("Regex")) {
    regex_ = std::make_shared<Regex>(pattern["Regex"]);
    return;
  }
  literal_ = pattern["String"].string();
  if (literal_.empty()) pattern["String"].refuse("but it must not be empty");
}

TextPattern TextPattern::literal(std::string text) {
  TextPattern pattern;
  pattern.literal_ = std::move(text);
  return pattern;
}

void TextPattern::each_match(std::string_view text, const Visit& visit) const {
  if (regex_ == nullptr) {
    each_occurrence(text, literal_, visit);
  } else if (!text.empty()) {
    regex_->each_match(text, visit);
  }
}

RewrittenText TextPattern::replace(Piece piece, std::string_view content) const {
  return replace_matches(piece, content, [&](const auto& visit) { each_match(piece.text, visit); });
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  const auto search = [&](const auto& visit) { each_occurrence(text, from, visit); };
  return replace_matches({text, true}, to, search).text;
}

}  // namespace wick::models
