// The syntax tree of a template.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace wick::models::jinja {

enum class Operator : std::uint8_t {
  Or,
  And,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  In,
  NotIn,
  Add,
  Subtract,
  Concatenate,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
};

struct Expression;
using ExpressionPtr = std::unique_ptr<Expression>;

struct Expression {
  /// The comments list the operands. One that may be left out is then null.
  enum class Kind : std::uint8_t {
    None,
    Boolean,
    Integer,
    Float,
    String,
    Variable,
    /// The text of a `set` or `filter` block, where it enters the block's filters.
    Captured,
    List,
    Tuple,
    /// Keys alternate with values.
    Dict,
    Not,
    Minus,
    Plus,
    /// Operands with `operators` of one precedence between them. A long sum is flat, not deep.
    Chain,
    /// The value if true, the condition, and maybe the value if false.
    Conditional,
    Attribute,
    /// The container and the key.
    Item,
    /// The sequence, and maybe each of start, stop and step.
    Slice,
    /// For these three, the function or the subject, and then the arguments.
    Call,
    Filter,
    Test,
    /// The arguments `name=x`, `*x` and `**x`.
    Keyword,
    Spread,
    SpreadKeywords,
  };

  Kind kind = Kind::None;
  int line = 0;
  /// The levels of expressions inside this one.
  int height = 0;
  /// A string's contents, or the name of a variable, attribute, filter, test or keyword.
  std::string name;
  std::int64_t integer = 0;
  double number = 0;
  std::vector<ExpressionPtr> operands;
  std::vector<Operator> operators;
};

struct Statement;
using Body = std::vector<Statement>;

struct Parameter {
  std::string name;
  /// Null if there is no default.
  ExpressionPtr fallback;
};

struct Statement {
  /// The comments list the expressions, and after a semicolon the bodies.
  enum class Kind : std::uint8_t {
    Text,
    /// The value.
    Print,
    /// Each condition; a body for each, and maybe one for `else`.
    If,
    /// The target, the items, and maybe a condition; the body, and maybe one for `else`.
    For,
    Break,
    Continue,
    /// The target and the value.
    Set,
    /// The filters, and a target unless the result is printed; the body.
    Capture,
    /// Targets alternate with values; the body.
    With,
    /// None; the body.
    Macro,
    /// The call; the body of `caller`.
    CallBlock,
  };

  Kind kind = Kind::Text;
  int line = 0;
  /// The text to print, or a macro's name.
  std::string text;
  std::vector<ExpressionPtr> expressions;
  std::vector<Body> bodies;
  std::vector<Parameter> parameters;
  /// A macro takes extra arguments only if its body reads `varargs`, or `kwargs`.
  bool reads_varargs = false;
  bool reads_kwargs = false;
};

}  // namespace wick::models::jinja
