// A recursive-descent parser for Jinja. parser.cpp has the statements, and expression_parser.cpp
// the expressions.
#pragma once

#include <wick/api.hpp>

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/tokenizer/jinja/lexer.hpp"
#include "models/tokenizer/jinja/syntax.hpp"

namespace wick::models::jinja {

class Parser {
 public:
  static Body parse(std::string_view source);

 private:
  /// Counts one level of blocks or brackets.
  class Nesting : wick::detail::Pinned {
   public:
    explicit Nesting(Parser& parser);
    ~Nesting() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  explicit Parser(std::string_view source) : tokens_(read_tokens(source)) {}

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  /// Whether a token is this name or symbol.
  [[nodiscard]] bool sees(std::string_view spelling, std::size_t ahead = 0) const;
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  const Token& expect(Token::Kind kind, std::string_view wanted);
  [[noreturn]] void unexpected(std::string_view wanted) const;

  /// Ends the open tag, and adds a body that runs to a tag of `closers`, whose name it returns.
  std::string_view add_body(Statement& owner, std::initializer_list<std::string_view> closers);
  /// Stops before the name in a tag of `closers`, or at the end.
  void read_body(Body& body, std::initializer_list<std::string_view> closers);
  void read_statement(Statement& statement);
  void read_if(Statement& statement);
  void read_for(Statement& statement);
  void read_set(Statement& statement);
  void read_with(Statement& statement);
  void read_parameters(Statement& statement);
  void read_macro_body(Statement& statement, std::string_view closer);
  ExpressionPtr target();

  [[nodiscard]] ExpressionPtr node(Expression::Kind kind, ExpressionPtr operand = {}) const;
  static void attach(Expression& parent, ExpressionPtr operand);
  /// One expression, or a tuple of several without brackets.
  ExpressionPtr expressions(bool with_conditional = true);
  ExpressionPtr expression(bool with_conditional = true);
  [[nodiscard]] std::optional<Operator> next_operator() const;
  /// Reads operators of at least this precedence.
  ExpressionPtr operation(int precedence);
  ExpressionPtr unary();
  ExpressionPtr primary();
  ExpressionPtr literal();
  ExpressionPtr collection(Expression::Kind kind, std::string_view closer);
  ExpressionPtr postfixes(ExpressionPtr subject);
  ExpressionPtr subscript(ExpressionPtr subject);
  ExpressionPtr filters_and_tests(ExpressionPtr subject);
  ExpressionPtr filter(ExpressionPtr subject);
  ExpressionPtr test(ExpressionPtr subject);
  /// Reads arguments, if a bracket follows.
  bool read_arguments(Expression& call);

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
  bool is_in_loop_ = false;
};

}  // namespace wick::models::jinja
