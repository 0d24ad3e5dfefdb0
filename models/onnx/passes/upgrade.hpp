// The tools and the rules that rewrite one node into today's operators.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

using Attributes = decltype(Node::attributes);

/// A rewrite leaves what it cannot translate, which binding then reports. It fails only where that
/// node would pass for one of today's.
struct Upgrade {
  /// Removes an attribute and returns it, if it has that type.
  template <class T>
  std::optional<T> take(std::string_view name) {
    const auto found = node.attributes.find(name);
    if (found == node.attributes.end() || !std::holds_alternative<T>(found->second)) return {};
    std::optional<T> value = std::get<T>(std::move(found->second));
    node.attributes.erase(found);
    return value;
  }
  /// Turns an attribute of numbers into a constant input. One integer becomes a list of one.
  void move_to_input(std::string_view name, std::size_t input);
  void set_input(std::size_t input, Id id);

  Id constant(const Shape& list);
  Id integer(int64_t number);
  /// A float32. After the first input of Add, Mul, Clip or Pad, it leaves that input's dtype alone.
  Id real(double number);
  Id fresh_value();

  /// Adds a node before this one, and returns its output.
  Id emit(std::string type, std::vector<Id> inputs, Attributes attributes = {});
  /// Adds this node, as it is now, and returns its first output. `become` must follow.
  Id emit_self();
  /// Changes the operator and the inputs. The outputs and the attributes stay.
  void become(std::string type, std::vector<Id> inputs);

  Program& program;
  Node& node;
  /// The nodes that come before it in its graph.
  std::vector<Node>& before;
};

struct UpgradeRule {
  /// The operators, separated by spaces.
  std::string_view types;
  /// The first operator set in which they no longer need it.
  int64_t until;
  void (*rewrite)(Upgrade&);
};

/// For the operators of another domain that the standard took up later.
inline void drop_domain(Upgrade& u) { u.node.type.erase(0, u.node.type.rfind('.') + 1); }

constexpr int64_t kEverySet = INT64_MAX;

/// For the forms that onnx.defs lists in an operator's history.
std::vector<UpgradeRule> old_form_rules();
/// For the experimental operators, which left the standard in 2019 but which ONNX Runtime runs.
std::vector<UpgradeRule> experimental_rules();
/// For those of ONNX Runtime's own operators that are only a few standard nodes.
std::vector<UpgradeRule> contrib_rules();
std::vector<UpgradeRule> quantized_contrib_rules();
/// Scan of operator set 8, which has a batch axis.
void upgrade_batched_scan(Upgrade& u);

}  // namespace wick::onnx
