// The interpreter's expressions.
#include <wick/text.hpp>

#include "models/tokenizer/jinja/access.hpp"
#include "models/tokenizer/jinja/interpreter.hpp"
#include "models/tokenizer/jinja/operators.hpp"

namespace wick::models::jinja {
namespace {

[[gnu::noinline]] Value literal_value(const Expression& literal) {
  switch (literal.kind) {
    case Expression::Kind::Boolean: return Value::boolean(literal.integer != 0);
    case Expression::Kind::Integer: return Value::integer(literal.integer);
    case Expression::Kind::Float: return Value::floating(literal.number);
    case Expression::Kind::String: return Value::string(literal.name, Author::Template);
    default: return Value::none();
  }
}

[[gnu::noinline]] Value collection_of(Expression::Kind kind, Values& items) {
  if (kind != Expression::Kind::Dict) {
    return Value::sequence(std::move(items),
                           kind == Expression::Kind::List ? Type::List : Type::Tuple);
  }
  Dict members;
  for (std::size_t i = 0; i < items.size(); i += 2) members.set(items[i], items[i + 1]);
  return Value::dict(std::move(members));
}

bool is_wrapped_argument(const Expression& argument) {
  return argument.kind >= Expression::Kind::Keyword;
}

[[gnu::noinline]] void add_argument(Arguments& arguments, const Expression& syntax,
                                    const Value& value) {
  if (syntax.kind == Expression::Kind::Keyword) {
    arguments.keywords.set(syntax.name, value);
  } else if (syntax.kind == Expression::Kind::Spread) {
    for (const Value& item : value.iterate()) arguments.positional.push_back(item);
  } else if (syntax.kind == Expression::Kind::SpreadKeywords) {
    for (const auto& [key, member] : value.members()) arguments.keywords.set(key, member);
  } else {
    arguments.positional.push_back(value);
  }
}

}  // namespace

Value Interpreter::evaluate(const Expression& expression, const Scope& scope) {
  const Descent descent;
  Sandbox::current().line = expression.line;
  switch (expression.kind) {
    case Expression::Kind::Variable: return look_up(expression.name, scope);
    case Expression::Kind::Captured: return scope.captured;
    case Expression::Kind::List:
    case Expression::Kind::Tuple:
    case Expression::Kind::Dict: return evaluate_collection(expression, scope);
    case Expression::Kind::Not:
    case Expression::Kind::Minus:
    case Expression::Kind::Plus:
    case Expression::Kind::Attribute: return evaluate_unary(expression, scope);
    case Expression::Kind::Chain: return evaluate_chain(expression, scope);
    case Expression::Kind::Conditional: return evaluate_conditional(expression, scope);
    case Expression::Kind::Item:
    case Expression::Kind::Slice: return evaluate_subscript(expression, scope);
    case Expression::Kind::Call:
    case Expression::Kind::Filter:
    case Expression::Kind::Test: return evaluate_call(expression, scope);
    default: return literal_value(expression);
  }
}

Value Interpreter::look_up(std::string_view name, const Scope& scope) const {
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    if (const Value* value = level->find(name)) return *value;
  }
  if (const Value* value = variables_.find(name)) return *value;
  if (const Builtin* function = find_builtin(global_functions(), name))
    return Value::function(*function, {});
  spend_on_scan(name.size());
  return Value::undefined(quoted_name(name) + " is undefined");
}

Value Interpreter::evaluate_collection(const Expression& collection, const Scope& scope) {
  Values items;
  for (const ExpressionPtr& item : collection.operands) items.push_back(evaluate(*item, scope));
  return collection_of(collection.kind, items);
}

Value Interpreter::evaluate_unary(const Expression& unary, const Scope& scope) {
  const Value operand = evaluate(*unary.operands[0], scope);
  switch (unary.kind) {
    case Expression::Kind::Not: return Value::boolean(!operand.truth());
    case Expression::Kind::Minus: return negate(operand);
    case Expression::Kind::Plus: return negate(negate(operand));
    default: return get_attribute(operand, unary.name);
  }
}

Value Interpreter::evaluate_chain(const Expression& chain, const Scope& scope) {
  Value left = evaluate(*chain.operands[0], scope);
  for (std::size_t i = 0; i < chain.operators.size(); ++i) {
    const Operator op = chain.operators[i];
    const bool is_logical = op <= Operator::And;
    if (is_logical && left.truth() == (op == Operator::Or)) break;
    Value right = evaluate(*chain.operands[i + 1], scope);
    if (!is_logical) left = apply_operator(op, left, right);
    // `a < b < c` means `a < b and b < c`.
    const bool compares_on = !is_logical && op <= Operator::NotIn && i + 1 < chain.operators.size();
    if (compares_on && !left.truth()) break;
    if (is_logical || compares_on) left = std::move(right);
  }
  return left;
}

Value Interpreter::evaluate_conditional(const Expression& choice, const Scope& scope) {
  const ExpressionPtr& chosen =
      choice.operands[evaluate(*choice.operands[1], scope).truth() ? 0 : 2];
  return chosen != nullptr ? evaluate(*chosen, scope)
                           : Value::undefined("an inline if is false, and has no else");
}

Value Interpreter::evaluate_subscript(const Expression& subscript, const Scope& scope) {
  Values parts;
  parts.reserve(subscript.operands.size());
  for (const ExpressionPtr& part : subscript.operands)
    parts.push_back(part != nullptr ? evaluate(*part, scope) : Value::none());
  return subscript.kind == Expression::Kind::Item
             ? get_item(parts[0], parts[1])
             : get_slice(parts[0], parts[1], parts[2], parts[3]);
}

Value Interpreter::evaluate_call(const Expression& call, const Scope& scope, const Value* caller) {
  const Value subject = evaluate(*call.operands[0], scope);
  Arguments arguments;
  for (const ExpressionPtr& argument : std::span(call.operands).subspan(1)) {
    const Expression& inner = is_wrapped_argument(*argument) ? *argument->operands[0] : *argument;
    add_argument(arguments, *argument, evaluate(inner, scope));
  }
  if (caller != nullptr) arguments.keywords.set("caller", *caller);
  Sandbox::current().line = call.line;
  if (call.kind == Expression::Kind::Filter) return apply_filter(call.name, subject, arguments);
  if (call.kind == Expression::Kind::Test) return apply_test(call.name, subject, arguments);
  if (subject.is(Type::Macro)) return call_macro(subject.as_macro(), arguments);
  return call_function(subject.as_function(), arguments);
}

Value Interpreter::call_function(const Function& function, Arguments& arguments) {
  Value result = call_builtin(*function.builtin, function.self, arguments);
  if (function.builtin->name != "namespace") return result;
  return Value::name_space(namespaces_.emplace_back(result.members()));
}

}  // namespace wick::models::jinja
