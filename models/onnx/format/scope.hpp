// What names mean at one place in a file: those of values, and in a function, of its attributes.
#pragma once

#include "models/onnx/format/message.hpp"
#include "models/onnx/program.hpp"

namespace wick::onnx {

struct Scope;

/// An attribute, and the scope in which it was written, where a graph in it finds its values.
struct Argument {
  Message attribute;
  const Scope* scope;
};

using Arguments = std::map<std::string_view, Argument>;

struct Scope {
  /// The scope of a subgraph inside this one.
  [[nodiscard]] Scope inner() const { return {opset, arguments, this}; }

  /// A name that this scope already has is an error.
  void define(std::string_view name, Id id);
  /// An empty name is an absent value, and an unknown one an error.
  [[nodiscard]] Id look_up(std::string_view name) const;
  /// A node's attributes, with those of the call in place of references to them. A reference to one
  /// that the call lacks is left out.
  [[nodiscard]] Arguments attributes_of(const Message& node) const;

  /// The version of the standard operator set.
  int64_t opset;
  /// The attributes of the call, in the body of a function. Elsewhere it is null.
  const Arguments* arguments = nullptr;
  /// Null at the top of the model or of a function.
  const Scope* outer = nullptr;
  std::unordered_map<std::string_view, Id> names = {};
};

}  // namespace wick::onnx
