#include "ops/einsum_equation.hpp"

#include <algorithm>
#include <string>

#include "base/fail.hpp"

namespace wick {
namespace {

constexpr std::string_view kEllipsis = "...";

bool is_letter(int64_t code) {
  return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z');
}

/// `covered` is the number of dimensions that an ellipsis stands for.
Shape labels_of(std::string_view term, int64_t covered) {
  const std::size_t ellipsis = term.find(kEllipsis);
  Shape labels;
  for (std::size_t i = 0; i < term.size(); ++i) {
    if (i == ellipsis) {
      for (int64_t label = -covered; label < 0; ++label) labels.push_back(label);
      i += kEllipsis.size() - 1;
    } else if (is_letter(term[i])) {
      labels.push_back(term[i]);
    } else {
      fail(ErrorKind::Value, R"("{}" may hold only letters and one "...")", term);
    }
  }
  return labels;
}

Shape operand_labels(std::string_view term, int64_t rank) {
  Shape labels = labels_of(term, rank - std::ssize(labels_of(term, 0)));
  if (std::ssize(labels) != rank)
    fail(ErrorKind::Shape, R"("{}" does not fit an operand of {} dimensions)", term, rank);
  return labels;
}

std::vector<std::string_view> terms_of(std::string_view list) {
  std::vector<std::string_view> terms;
  for (std::size_t start = 0; start <= list.size(); start += terms.back().size() + 1)
    terms.push_back(list.substr(start, list.find(',', start) - start));
  return terms;
}

std::string implied_result(std::string_view inputs) {
  std::string result(kEllipsis);
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (is_letter(letter) && std::ranges::count(inputs, letter) == 1) result += letter;
  }
  return result;
}

}  // namespace

Equation parse_equation(std::string_view equation, const Shape& ranks) {
  std::string compact(equation);
  std::erase(compact, ' ');
  const std::size_t arrow = compact.find("->");
  const std::string_view inputs = std::string_view(compact).substr(0, arrow);
  const std::vector<std::string_view> terms = terms_of(inputs);
  if (terms.size() != ranks.size())
    fail(ErrorKind::Value, R"("{}" has {} operands, but there are {})", equation, terms.size(),
         ranks.size());

  Equation parsed;
  int64_t covered = 0;
  for (const std::string_view term : terms) {
    parsed.operands.push_back(operand_labels(term, ranks[parsed.operands.size()]));
    for (const int64_t label : parsed.operands.back()) covered = std::max(covered, -label);
  }
  const std::string result =
      arrow == std::string::npos ? implied_result(inputs) : compact.substr(arrow + 2);
  parsed.result = labels_of(result, covered);
  for (const char letter : result) {
    if (is_letter(letter) &&
        (std::ranges::count(result, letter) > 1 || inputs.find(letter) == std::string_view::npos)) {
      fail(ErrorKind::Value, R"({} must come once in the result of "{}", and in an operand)",
           letter, equation);
    }
  }
  return parsed;
}

}  // namespace wick
