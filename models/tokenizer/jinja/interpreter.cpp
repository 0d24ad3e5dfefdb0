#include "models/tokenizer/jinja/interpreter.hpp"

#include <wick/text.hpp>

#include <algorithm>

#include "models/tokenizer/jinja/printing.hpp"

namespace wick::models::jinja {
namespace {

[[gnu::noinline]] std::shared_ptr<Scope> scope_inside(const Scope* outer) {
  return share(Scope{outer});
}

[[gnu::noinline]] void define_macro(const Statement& macro, const std::shared_ptr<Scope>& scope) {
  scope->set(macro.text, Value::macro({&macro, scope}));
}

/// Gives a macro the arguments that are for none of its parameters.
[[gnu::noinline]] void bind_extra_arguments(const Statement& macro, const Arguments& arguments,
                                            Scope& scope) {
  const std::size_t bound = std::min(arguments.positional.size(), macro.parameters.size());
  Dict keywords;
  for (const auto& [key, value] : arguments.keywords) {
    const std::string_view name = key.as_text().view();
    spend(macro.parameters.size());
    const auto unbound = std::span(macro.parameters).subspan(bound);
    if (std::ranges::find(unbound, name, &Parameter::name) != unbound.end()) continue;
    if (name == "caller") {
      scope.set("caller", value);
    } else if (macro.reads_kwargs) {
      keywords.set(key, value);
    } else {
      refuse("the macro {} cannot take {} by keyword", quoted_name(macro.text), quoted_name(name));
    }
  }
  if (macro.reads_kwargs) scope.set("kwargs", Value::dict(std::move(keywords)));
  if (macro.reads_varargs) {
    scope.set("varargs", Value::sequence(arguments.from(bound).positional, Type::Tuple));
  } else if (arguments.positional.size() > bound) {
    refuse("the macro {} takes at most {} arguments", quoted_name(macro.text), bound);
  }
}

[[gnu::noinline]] Value missing_argument(const Parameter& parameter) {
  return Value::undefined(text("the argument {} was not given", quoted_name(parameter.name)));
}

}  // namespace

const Value* Scope::find(std::string_view name) const {
  spend(variables.size() / 8 * (1 + name.size() / 64) + name.size() / 64);
  for (const auto& [known, value] : variables) {
    if (known == name) return &value;
  }
  return nullptr;
}

void Scope::set(std::string_view name, Value value) {
  if (const Value* known = find(name)) {
    *const_cast<Value*>(known) = std::move(value);
  } else {
    variables.emplace_back(name, std::move(value));
  }
}

Text Interpreter::render(const Body& program, const Dict& variables) {
  Text out;
  Interpreter(variables).run(program, scope_inside(nullptr), out);
  Sandbox::current().line = 0;
  return out;
}

Interpreter::Flow Interpreter::run(const Body& body, const ScopePtr& scope, Text& out) {
  const Descent descent;
  for (const Statement& statement : body) {
    Sandbox::current().line = statement.line;
    spend();
    Flow flow = Flow::Next;
    switch (statement.kind) {
      case Statement::Kind::Text: out.append(statement.text, Author::Template); break;
      case Statement::Kind::Print: run_print(statement, *scope, out); break;
      case Statement::Kind::If:
        if (const Body* branch = chosen_branch(statement, *scope)) flow = run(*branch, scope, out);
        break;
      case Statement::Kind::For: flow = run_for(statement, scope, out); break;
      case Statement::Kind::Break: return Flow::Break;
      case Statement::Kind::Continue: return Flow::Continue;
      case Statement::Kind::Set: run_set(statement, *scope); break;
      case Statement::Kind::Capture: flow = run_capture(statement, scope, out); break;
      case Statement::Kind::With: flow = run_with(statement, scope, out); break;
      case Statement::Kind::Macro: define_macro(statement, scope); break;
      case Statement::Kind::CallBlock: run_call_block(statement, scope, out); break;
    }
    if (flow != Flow::Next) return flow;
  }
  return Flow::Next;
}

const Body* Interpreter::chosen_branch(const Statement& choice, const Scope& scope) {
  std::size_t i = 0;
  while (i < choice.expressions.size() && !evaluate(*choice.expressions[i], scope).truth()) ++i;
  return i < choice.bodies.size() ? &choice.bodies[i] : nullptr;
}

void Interpreter::run_print(const Statement& print, const Scope& scope, Text& out) {
  out.append(to_string(evaluate(*print.expressions[0], scope)).as_text());
}

void Interpreter::run_set(const Statement& set, Scope& scope) {
  assign(*set.expressions[0], evaluate(*set.expressions[1], scope), scope);
}

void Interpreter::assign(const Expression& target, const Value& value, Scope& scope) {
  const Descent descent;
  if (target.kind == Expression::Kind::Variable) {
    scope.set(target.name, value);
  } else if (target.kind == Expression::Kind::Attribute) {
    look_up(target.operands[0]->name, scope).as_namespace().set(target.name, value);
  } else {
    const Values parts = value.iterate();
    if (parts.size() != target.operands.size())
      refuse("it unpacks {} values into {} names", parts.size(), target.operands.size());
    for (std::size_t i = 0; i < parts.size(); ++i) assign(*target.operands[i], parts[i], scope);
  }
}

Value Interpreter::loop_items(const Statement& loop, const Scope& scope) {
  Value source = evaluate(*loop.expressions[1], scope);
  const bool has_condition = loop.expressions.size() > 2;
  if (source.is_list_or_tuple() && !has_condition) return source;
  Values kept;
  Scope inner{&scope};
  for (const Value& item : source.iterate()) {
    if (has_condition) assign(*loop.expressions[0], item, inner);
    if (!has_condition || evaluate(*loop.expressions[2], inner).truth()) kept.push_back(item);
  }
  return Value::sequence(std::move(kept));
}

Interpreter::Flow Interpreter::run_for(const Statement& loop, const ScopePtr& scope, Text& out) {
  const std::shared_ptr<Loop> state = share(Loop{loop_items(loop, *scope)});
  const Values& items = state->list.items();
  // As in Jinja, `else` runs unless some turn reaches the end of the body.
  bool has_finished_turn = false;
  for (std::size_t i = 0; i < items.size(); ++i) {
    state->index = i;
    const ScopePtr turn = scope_inside(scope.get());
    turn->set("loop", Value::loop(state));
    assign(*loop.expressions[0], items[i], *turn);
    const Flow flow = run(loop.bodies[0], turn, out);
    if (flow == Flow::Break) break;
    if (flow == Flow::Next) has_finished_turn = true;
  }
  if (has_finished_turn || loop.bodies.size() == 1) return Flow::Next;
  return run(loop.bodies[1], scope_inside(scope.get()), out);
}

Interpreter::Flow Interpreter::run_capture(const Statement& block, const ScopePtr& scope,
                                           Text& out) {
  const ScopePtr inner = scope_inside(scope.get());
  Text captured;
  const Flow flow = run(block.bodies[0], inner, captured);
  if (flow != Flow::Next) return flow;
  inner->captured = Value::string(std::move(captured));
  if (block.expressions.size() == 1) {
    run_print(block, *inner, out);
  } else {
    assign(*block.expressions[1], evaluate(*block.expressions[0], *inner), *scope);
  }
  return flow;
}

Interpreter::Flow Interpreter::run_with(const Statement& block, const ScopePtr& scope, Text& out) {
  const ScopePtr inner = scope_inside(scope.get());
  for (std::size_t i = 0; i < block.expressions.size(); i += 2)
    assign(*block.expressions[i], evaluate(*block.expressions[i + 1], *scope), *inner);
  return run(block.bodies[0], inner, out);
}

void Interpreter::run_call_block(const Statement& block, const ScopePtr& scope, Text& out) {
  const Descent descent;
  const Value caller = Value::macro({&block, scope});
  out.append(to_string(evaluate_call(*block.expressions[0], *scope, &caller)).as_text());
}

void Interpreter::bind_parameters(const Statement& macro, const Arguments& arguments,
                                  Scope& scope) {
  bind_extra_arguments(macro, arguments, scope);
  for (std::size_t i = 0; i < macro.parameters.size(); ++i) {
    spend();
    const Parameter& parameter = macro.parameters[i];
    const Value* given = arguments.has(i) ? &arguments[i] : arguments.keywords.find(parameter.name);
    if (given != nullptr) {
      scope.set(parameter.name, *given);
    } else {
      scope.set(parameter.name, parameter.fallback != nullptr ? evaluate(*parameter.fallback, scope)
                                                              : missing_argument(parameter));
    }
  }
}

Value Interpreter::call_macro(const Macro& macro, const Arguments& arguments) {
  const Descent descent;
  const ScopePtr home = macro.scope.lock();
  if (home == nullptr) refuse("a macro is called after the block that defined it has ended");
  const ScopePtr scope = scope_inside(home.get());
  bind_parameters(*macro.definition, arguments, *scope);
  Text out;
  run(macro.definition->bodies[0], scope, out);
  return Value::string(std::move(out));
}

}  // namespace wick::models::jinja
