// A tree-walking interpreter for Jinja, as transformers' sandboxed environment runs it.
// interpreter.cpp runs the statements, and evaluation.cpp the expressions.
//
// The functions that recurse are kept small and out of line, so that each level of a template's
// recursion takes little of the stack.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string_view>
#include <utility>

#include "models/tokenizer/jinja/builtins.hpp"
#include "models/tokenizer/jinja/syntax.hpp"
#include "models/tokenizer/jinja/value.hpp"

namespace wick::models::jinja {

/// The variables of the template, of a macro's call, of a block, or of one turn of a loop.
struct Scope {
  /// An outer scope always outlives this one.
  const Scope* outer;
  /// The names belong to the syntax tree.
  MeteredVector<std::pair<std::string_view, Value>> variables = {};
  /// The text of a `set` or `filter` block.
  Value captured = {};

  /// Looks only in this scope, and returns null if the name is not there.
  [[nodiscard]] const Value* find(std::string_view name) const;
  void set(std::string_view name, Value value);
};

class Interpreter {
 public:
  /// A `Sandbox` must be running.
  static Text render(const Body& program, const Dict& variables);

 private:
  enum class Flow : std::uint8_t { Next, Break, Continue };
  using ScopePtr = std::shared_ptr<Scope>;

  explicit Interpreter(const Dict& variables) : variables_(variables) {}

  Flow run(const Body& body, const ScopePtr& scope, Text& out);
  [[gnu::noinline]] const Body* chosen_branch(const Statement& choice, const Scope& scope);
  [[gnu::noinline]] void run_print(const Statement& print, const Scope& scope, Text& out);
  [[gnu::noinline]] void run_set(const Statement& set, Scope& scope);
  [[gnu::noinline]] Flow run_for(const Statement& loop, const ScopePtr& scope, Text& out);
  [[gnu::noinline]] Value loop_items(const Statement& loop, const Scope& scope);
  [[gnu::noinline]] Flow run_capture(const Statement& block, const ScopePtr& scope, Text& out);
  [[gnu::noinline]] Flow run_with(const Statement& block, const ScopePtr& scope, Text& out);
  [[gnu::noinline]] void run_call_block(const Statement& block, const ScopePtr& scope, Text& out);
  [[gnu::noinline]] void assign(const Expression& target, const Value& value, Scope& scope);
  [[gnu::noinline]] Value call_macro(const Macro& macro, const Arguments& arguments);
  [[gnu::noinline]] void bind_parameters(const Statement& macro, const Arguments& arguments,
                                         Scope& scope);

  Value evaluate(const Expression& expression, const Scope& scope);
  [[nodiscard, gnu::noinline]] Value look_up(std::string_view name, const Scope& scope) const;
  [[gnu::noinline]] Value evaluate_collection(const Expression& collection, const Scope& scope);
  [[gnu::noinline]] Value evaluate_unary(const Expression& unary, const Scope& scope);
  [[gnu::noinline]] Value evaluate_chain(const Expression& chain, const Scope& scope);
  [[gnu::noinline]] Value evaluate_conditional(const Expression& choice, const Scope& scope);
  [[gnu::noinline]] Value evaluate_subscript(const Expression& subscript, const Scope& scope);
  /// Evaluates a call, a filter or a test. A call block gives its body as `caller`.
  [[gnu::noinline]] Value evaluate_call(const Expression& call, const Scope& scope,
                                        const Value* caller = nullptr);
  [[gnu::noinline]] Value call_function(const Function& function, Arguments& arguments);

  const Dict& variables_;
  std::list<Dict, Metered<Dict>> namespaces_;
};

}  // namespace wick::models::jinja
