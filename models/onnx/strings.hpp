// Strings are held as int64 codes into the program's table, so that operators which only move or
// compare values work on them unchanged. At the model's inputs and outputs they become indices into
// that value's labels.
//
// A pass that lowers an operator with string attributes runs inside `infer_element_types`, before
// `label_strings`. It replaces each list with the codes from `intern`, calls `declare_strings` for
// an output that holds them, and sets `Node::known_strings` on a node that looks strings up.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Returns the code of each string, and adds the new ones to the table. No code is negative.
Shape intern(Program& program, const std::vector<std::string>& words);

/// Says that a value holds strings, each with one of these codes. If it reaches one of the model's
/// outputs, they are that output's labels, in this order.
void declare_strings(Program& program, Id value, Shape codes);

inline bool holds_strings(const Program& program, Id value) {
  return value != kAbsent && program.slots[value].element_type == ElementType::String;
}

/// Follows strings and narrow types through the nodes, and sets each slot's `element_type`.
/// `lower` sees each node once its inputs have their types, and may declare its outputs' strings.
void infer_element_types(Program& program, const std::function<void(Node&)>& lower = {});

/// Gives the string inputs and outputs their labels, and adds the nodes that translate between
/// indices and codes. A node that would compute wrongly on codes is recorded as unsupported.
void label_strings(Program& program);

}  // namespace wick::onnx
