#include "models/tokenizer/jinja/parser.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace wick::models::jinja {
namespace {

constexpr int kMostSyntaxNesting = 64;

[[noreturn, gnu::noinline]] void refuse_tag(const Token& tag) {
  const std::string& name = tag.spelling;
  const bool reads_file =
      name == "include" || name == "import" || name == "from" || name == "extends";
  const bool is_closer = name.starts_with("end") || name == "else" || name == "elif";
  std::string_view problem = is_closer ? "matches no open block" : "is not supported";
  if (reads_file) problem = "is not supported, because a template cannot read files";
  refuse_syntax(tag.line, text("the tag {} {}", quoted_name(name), problem));
}

}  // namespace

Parser::Nesting::Nesting(Parser& parser) : parser_(parser) {
  if (++parser.depth_ > kMostSyntaxNesting) {
    refuse_syntax(parser.peek().line,
                  text("it is nested deeper than the limit of {} levels", kMostSyntaxNesting));
  }
}

Body Parser::parse(std::string_view source) {
  Body body;
  Parser(source).read_body(body, {});
  return body;
}

const Token& Parser::peek(std::size_t ahead) const {
  return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
}

bool Parser::sees(std::string_view spelling, std::size_t ahead) const {
  const Token& token = peek(ahead);
  return (token.kind == Token::Kind::Name || token.kind == Token::Kind::Symbol) &&
         token.spelling == spelling;
}

bool Parser::accept(std::string_view spelling) {
  const bool is_there = sees(spelling);
  if (is_there) ++at_;
  return is_there;
}

void Parser::expect(std::string_view spelling) {
  if (!accept(spelling)) unexpected(quoted_name(spelling));
}

const Token& Parser::expect(Token::Kind kind, std::string_view wanted) {
  if (peek().kind != kind) unexpected(wanted);
  return tokens_[at_++];
}

void Parser::unexpected(std::string_view wanted) const {
  const Token& token = peek();
  refuse_syntax(token.line,
                text("expected {}, but found {}", wanted,
                     token.kind == Token::Kind::End ? "the end" : quoted_name(token.spelling)));
}

void Parser::read_body(Body& body, std::initializer_list<std::string_view> closers) {
  const Nesting nesting(*this);
  while (peek().kind != Token::Kind::End) {
    const Token& token = tokens_[at_++];
    const auto is_next = [&](std::string_view name) { return sees(name); };
    if (token.kind == Token::Kind::TagStart && std::ranges::any_of(closers, is_next)) return;
    Statement& statement = body.emplace_back();
    statement.line = token.line;
    if (token.kind == Token::Kind::Text) {
      statement.text = token.spelling;
    } else if (token.kind == Token::Kind::PrintStart) {
      statement.kind = Statement::Kind::Print;
      statement.expressions.push_back(expressions());
      expect(Token::Kind::PrintEnd, R"("}}")");
    } else {
      read_statement(statement);
      expect(Token::Kind::TagEnd, R"("%}")");
    }
  }
}

std::string_view Parser::add_body(Statement& owner,
                                  std::initializer_list<std::string_view> closers) {
  accept(":");
  expect(Token::Kind::TagEnd, R"("%}")");
  read_body(owner.bodies.emplace_back(), closers);
  return expect(Token::Kind::Name, *closers.begin()).spelling;
}

void Parser::read_statement(Statement& statement) {
  const Token& tag = expect(Token::Kind::Name, "the name of a tag");
  const std::string_view name = tag.spelling;
  if (name == "if") {
    read_if(statement);
  } else if (name == "for") {
    read_for(statement);
  } else if (name == "set") {
    read_set(statement);
  } else if (name == "break" || name == "continue") {
    if (!is_in_loop_) refuse_syntax(tag.line, "a break or a continue is outside any loop");
    statement.kind = name == "break" ? Statement::Kind::Break : Statement::Kind::Continue;
  } else if (name == "macro") {
    statement.kind = Statement::Kind::Macro;
    statement.text = expect(Token::Kind::Name, "the macro's name").spelling;
    read_parameters(statement);
    read_macro_body(statement, "endmacro");
  } else if (name == "call") {
    statement.kind = Statement::Kind::CallBlock;
    statement.text = "caller";
    if (sees("(")) read_parameters(statement);
    statement.expressions.push_back(expression());
    if (statement.expressions[0]->kind != Expression::Kind::Call) unexpected("a call");
    read_macro_body(statement, "endcall");
  } else if (name == "filter") {
    statement.kind = Statement::Kind::Capture;
    statement.expressions.push_back(filters_and_tests(filter(node(Expression::Kind::Captured))));
    add_body(statement, {"endfilter"});
  } else if (name == "with") {
    read_with(statement);
  } else if (name == "generation") {
    // This marks the assistant's text for training. To a prompt it is only a scope.
    statement.kind = Statement::Kind::With;
    add_body(statement, {"endgeneration"});
  } else {
    refuse_tag(tag);
  }
}

void Parser::read_if(Statement& statement) {
  statement.kind = Statement::Kind::If;
  std::string_view closer = "elif";
  while (closer == "elif") {
    statement.expressions.push_back(expressions(false));
    closer = add_body(statement, {"endif", "elif", "else"});
  }
  if (closer == "else") add_body(statement, {"endif"});
}

void Parser::read_for(Statement& statement) {
  statement.kind = Statement::Kind::For;
  statement.expressions.push_back(target());
  expect("in");
  statement.expressions.push_back(expressions(false));
  if (accept("if")) statement.expressions.push_back(expression());
  if (sees("recursive")) refuse_syntax(peek().line, "a recursive loop is not supported");
  const bool was_in_loop = std::exchange(is_in_loop_, true);
  const std::string_view closer = add_body(statement, {"endfor", "else"});
  is_in_loop_ = was_in_loop;
  if (closer == "else") add_body(statement, {"endfor"});
}

void Parser::read_set(Statement& statement) {
  ExpressionPtr assigned = target();
  if (assigned->kind == Expression::Kind::Variable && accept(".")) {
    assigned = node(Expression::Kind::Attribute, std::move(assigned));
    assigned->name = expect(Token::Kind::Name, "a name").spelling;
  }
  if (accept("=")) {
    statement.kind = Statement::Kind::Set;
    statement.expressions.push_back(std::move(assigned));
    statement.expressions.push_back(expressions());
    return;
  }
  statement.kind = Statement::Kind::Capture;
  statement.expressions.push_back(filters_and_tests(node(Expression::Kind::Captured)));
  statement.expressions.push_back(std::move(assigned));
  add_body(statement, {"endset"});
}

void Parser::read_with(Statement& statement) {
  statement.kind = Statement::Kind::With;
  while (peek().kind != Token::Kind::TagEnd) {
    if (!statement.expressions.empty()) expect(",");
    statement.expressions.push_back(target());
    expect("=");
    statement.expressions.push_back(expression());
  }
  add_body(statement, {"endwith"});
}

void Parser::read_parameters(Statement& statement) {
  expect("(");
  while (!accept(")")) {
    if (!statement.parameters.empty()) expect(",");
    Parameter& parameter = statement.parameters.emplace_back();
    parameter.name = expect(Token::Kind::Name, "a parameter").spelling;
    if (accept("=")) parameter.fallback = expression();
  }
}

void Parser::read_macro_body(Statement& statement, std::string_view closer) {
  const std::size_t start = at_;
  const bool was_in_loop = std::exchange(is_in_loop_, false);
  add_body(statement, {closer});
  is_in_loop_ = was_in_loop;
  for (std::size_t i = start; i < at_; ++i) {
    if (tokens_[i].kind != Token::Kind::Name) continue;
    if (tokens_[i].spelling == "varargs") statement.reads_varargs = true;
    if (tokens_[i].spelling == "kwargs") statement.reads_kwargs = true;
  }
}

ExpressionPtr Parser::target() {
  const Nesting nesting(*this);
  ExpressionPtr all = node(Expression::Kind::Tuple);
  while (true) {
    ExpressionPtr one = node(Expression::Kind::Variable);
    if (accept("(")) {
      one = target();
      expect(")");
    } else {
      one->name = expect(Token::Kind::Name, "a name to assign to").spelling;
    }
    if (all->operands.empty() && !sees(",")) return one;
    attach(*all, std::move(one));
    if (!accept(",") || sees("in") || sees(")")) return all;
  }
}

}  // namespace wick::models::jinja
