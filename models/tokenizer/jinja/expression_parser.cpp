// Parses expressions by precedence climbing.
#include <algorithm>
#include <array>
#include <utility>

#include "models/tokenizer/jinja/numbers.hpp"
#include "models/tokenizer/jinja/parser.hpp"

namespace wick::models::jinja {
namespace {

using Form = Expression::Kind;

struct OperatorSyntax {
  std::string_view spelling;
  int precedence;
};

/// In the order of `Operator`. "not" stands for "not in".
constexpr auto kOperatorSyntax = std::to_array<OperatorSyntax>({
    {"or", 0},
    {"and", 1},
    {"==", 3},
    {"!=", 3},
    {"<", 3},
    {"<=", 3},
    {">", 3},
    {">=", 3},
    {"in", 3},
    {"not", 3},
    {"+", 4},
    {"-", 4},
    {"~", 5},
    {"*", 6},
    {"/", 6},
    {"//", 6},
    {"%", 6},
    {"**", 7},
});
constexpr int kPrecedenceOfNot = 2;
/// A run of filters or attributes makes a deep tree without recursion in the parser.
constexpr int kMostExpressionHeight = 100;

int precedence_of(Operator op) { return kOperatorSyntax[static_cast<std::size_t>(op)].precedence; }

}  // namespace

ExpressionPtr Parser::node(Form kind, ExpressionPtr operand) const {
  auto result = std::make_unique<Expression>();
  result->kind = kind;
  result->line = peek().line;
  if (operand != nullptr) attach(*result, std::move(operand));
  return result;
}

void Parser::attach(Expression& parent, ExpressionPtr operand) {
  if (operand != nullptr) parent.height = std::max(parent.height, operand->height + 1);
  if (parent.height > kMostExpressionHeight)
    refuse_syntax(parent.line, "an expression is nested deeper than the limit of 100 levels");
  parent.operands.push_back(std::move(operand));
}

ExpressionPtr Parser::expressions(bool with_conditional) {
  ExpressionPtr first = expression(with_conditional);
  if (!sees(",")) return first;
  ExpressionPtr tuple = node(Form::Tuple, std::move(first));
  while (accept(",") && !sees(")") && peek().kind != Token::Kind::TagEnd &&
         peek().kind != Token::Kind::PrintEnd)
    attach(*tuple, expression(with_conditional));
  return tuple;
}

ExpressionPtr Parser::expression(bool with_conditional) {
  const Nesting nesting(*this);
  ExpressionPtr result = operation(0);
  while (with_conditional && accept("if")) {
    result = node(Form::Conditional, std::move(result));
    attach(*result, operation(0));
    attach(*result, accept("else") ? expression() : nullptr);
  }
  return result;
}

std::optional<Operator> Parser::next_operator() const {
  if (sees("not") && !sees("in", 1)) return std::nullopt;
  for (std::size_t i = 0; i < kOperatorSyntax.size(); ++i) {
    if (sees(kOperatorSyntax[i].spelling)) return static_cast<Operator>(i);
  }
  return std::nullopt;
}

ExpressionPtr Parser::operation(int precedence) {
  ExpressionPtr result;
  if (precedence <= kPrecedenceOfNot && accept("not")) {
    const Nesting nesting(*this);
    result = node(Form::Not, operation(kPrecedenceOfNot));
  } else {
    result = filters_and_tests(unary());
  }
  for (std::optional<Operator> op = next_operator(); op && precedence_of(*op) >= precedence;) {
    const Nesting nesting(*this);
    const int level = precedence_of(*op);
    result = node(Form::Chain, std::move(result));
    for (; op && precedence_of(*op) == level; op = next_operator()) {
      at_ += op == Operator::NotIn ? 2 : 1;
      result->operators.push_back(*op);
      attach(*result, operation(level + 1));
    }
  }
  return result;
}

ExpressionPtr Parser::unary() {
  const Form kind = sees("-") ? Form::Minus : Form::Plus;
  if (!accept("-") && !accept("+")) return postfixes(primary());
  const Nesting nesting(*this);
  return node(kind, unary());
}

ExpressionPtr Parser::primary() {
  if (accept("[")) return collection(Form::List, "]");
  if (accept("{")) return collection(Form::Dict, "}");
  if (!accept("(")) return literal();
  ExpressionPtr inner = sees(")") ? node(Form::Tuple) : expressions();
  expect(")");
  return inner;
}

ExpressionPtr Parser::literal() {
  const Token& token = peek();
  ExpressionPtr result = node(Form::None);
  if (token.kind == Token::Kind::String) {
    result->kind = Form::String;
    while (peek().kind == Token::Kind::String) result->name += tokens_[at_++].spelling;
    return result;
  }
  if (token.kind == Token::Kind::Integer) {
    const std::optional<std::int64_t> whole = parse_integer(token.spelling, 0);
    if (!whole) unexpected("an integer that fits in 64 bits");
    result->kind = Form::Integer;
    result->integer = *whole;
  } else if (token.kind == Token::Kind::Float) {
    const std::optional<double> number = parse_float(token.spelling);
    if (!number) unexpected("a number that fits in a float");
    result->kind = Form::Float;
    result->number = *number;
  } else if (token.kind != Token::Kind::Name) {
    unexpected("an expression");
  } else if (sees("true") || sees("True") || sees("false") || sees("False")) {
    result->kind = Form::Boolean;
    result->integer = token.spelling.ends_with("rue") ? 1 : 0;
  } else if (!sees("none") && !sees("None")) {
    result->kind = Form::Variable;
    result->name = token.spelling;
  }
  ++at_;
  return result;
}

ExpressionPtr Parser::collection(Form kind, std::string_view closer) {
  ExpressionPtr result = node(kind);
  while (!sees(closer)) {
    attach(*result, expression());
    if (kind == Form::Dict) {
      expect(":");
      attach(*result, expression());
    }
    if (!accept(",")) break;
  }
  expect(closer);
  return result;
}

ExpressionPtr Parser::postfixes(ExpressionPtr subject) {
  while (true) {
    if (accept("[")) {
      subject = subscript(std::move(subject));
    } else if (sees("(")) {
      subject = node(Form::Call, std::move(subject));
      read_arguments(*subject);
    } else if (!accept(".")) {
      return subject;
    } else if (peek().kind == Token::Kind::Integer) {
      subject = node(Form::Item, std::move(subject));
      attach(*subject, literal());
    } else {
      subject = node(Form::Attribute, std::move(subject));
      subject->name = expect(Token::Kind::Name, "an attribute's name").spelling;
    }
  }
}

ExpressionPtr Parser::subscript(ExpressionPtr subject) {
  ExpressionPtr result = node(Form::Item, std::move(subject));
  attach(*result, sees(":") ? nullptr : expression());
  if (accept(":")) {
    result->kind = Form::Slice;
    attach(*result, sees(":") || sees("]") ? nullptr : expression());
    attach(*result, accept(":") && !sees("]") ? expression() : nullptr);
  }
  expect("]");
  return result;
}

ExpressionPtr Parser::filters_and_tests(ExpressionPtr subject) {
  while (true) {
    if (accept("|")) {
      subject = filter(std::move(subject));
    } else if (accept("is")) {
      subject = test(std::move(subject));
    } else {
      return subject;
    }
  }
}

ExpressionPtr Parser::filter(ExpressionPtr subject) {
  ExpressionPtr result = node(Form::Filter, std::move(subject));
  result->name = expect(Token::Kind::Name, "a filter's name").spelling;
  read_arguments(*result);
  return result;
}

ExpressionPtr Parser::test(ExpressionPtr subject) {
  const bool is_negated = accept("not");
  ExpressionPtr result = node(Form::Test, std::move(subject));
  result->name = expect(Token::Kind::Name, "a test's name").spelling;
  // One argument needs no brackets, as in `n is divisibleby 3`.
  const Token::Kind next = peek().kind;
  const bool is_operand =
      (next >= Token::Kind::Name && next <= Token::Kind::Float) || sees("[") || sees("{");
  if (!read_arguments(*result) && is_operand && !sees("else") && !sees("or") && !sees("and"))
    attach(*result, postfixes(primary()));
  if (is_negated) return node(Form::Not, std::move(result));
  return result;
}

bool Parser::read_arguments(Expression& call) {
  if (!accept("(")) return false;
  while (!sees(")")) {
    if (accept("*")) {
      attach(call, node(Form::Spread, expression()));
    } else if (accept("**")) {
      attach(call, node(Form::SpreadKeywords, expression()));
    } else if (peek().kind == Token::Kind::Name && sees("=", 1)) {
      const std::string& keyword = peek().spelling;
      at_ += 2;
      attach(call, node(Form::Keyword, expression()));
      call.operands.back()->name = keyword;
    } else {
      attach(call, expression());
    }
    if (!accept(",")) break;
  }
  expect(")");
  return true;
}

}  // namespace wick::models::jinja
