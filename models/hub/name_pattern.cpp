#include "models/hub/name_pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <cctype>
#include <new>

#include "base/fail.hpp"
#include "base/thread_state.hpp"

namespace wick::models {
namespace {

/// A module's name is short, so only an expression that backtracks without end takes this many
/// steps. They last about a millisecond.
constexpr std::string_view kStepLimit = "(*LIMIT_MATCH=100000)";

std::string pcre2_message(int code) {
  if (code == PCRE2_ERROR_HEAP_FAILED || code == PCRE2_ERROR_NOMEMORY) throw std::bad_alloc();
  std::array<char, 256> message{};
  pcre2_get_error_message(code, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  return message.data();
}

}  // namespace

struct NamePattern::Code {
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> compiled{nullptr, pcre2_code_free};
  std::uint32_t groups = 0;
};

NamePattern::NamePattern(std::string_view expression, Json source) : source_(std::move(source)) {
  // Python reads "{,n}" as "{0,n}", but older releases of PCRE2 read it as plain text.
  if (expression.find("{,") != std::string_view::npos)
    source_.refuse(R"(whose "{," Wick does not support: write "{0,")");
  const std::string limited = text("{}{}", kStepLimit, expression);
  auto code = std::make_shared<Code>();
  int error = 0;
  PCRE2_SIZE offset = 0;
  code->compiled.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(limited.data()), limited.size(),
                                     PCRE2_ANCHORED | PCRE2_ENDANCHORED, &error, &offset, nullptr));
  if (!code->compiled)
    source_.refuse("which is not a valid regular expression: " + pcre2_message(error));
  pcre2_pattern_info(code->compiled.get(), PCRE2_INFO_CAPTURECOUNT, &code->groups);
  code_ = std::move(code);
}

std::optional<std::string_view> NamePattern::last_group(std::string_view name) const {
  return group(name, code_->groups);
}

std::optional<std::string_view> NamePattern::group(std::string_view name,
                                                   std::size_t number) const {
  check_cancellation();
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create_from_pattern(code_->compiled.get(), nullptr), pcre2_match_data_free);
  if (!match) throw std::bad_alloc();
  const int result =
      pcre2_match(code_->compiled.get(), reinterpret_cast<PCRE2_SPTR>(name.data()), name.size(),
                  /*startoffset=*/0, /*options=*/0, match.get(), nullptr);
  if (result == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (result < 0)
    source_.refuse(text(R"(which cannot be matched with "{}": {})", name, pcre2_message(result)));
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(match.get()) + 2 * number;
  if (bounds[0] == PCRE2_UNSET) return std::nullopt;
  return name.substr(bounds[0], bounds[1] - bounds[0]);
}

std::string NamePattern::escaped(std::string_view plain) {
  std::string expression;
  for (const char c : plain) {
    if (c != '_' && std::ispunct(static_cast<unsigned char>(c)) != 0) expression += '\\';
    expression += c;
  }
  return expression;
}

}  // namespace wick::models
