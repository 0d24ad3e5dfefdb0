// Checks a model's requirements and its inputs, and words the errors.
#pragma once

#include "models/onnx/frame.hpp"

namespace wick::onnx {

template <class Range, class Spell>
std::string listed(const Range& items, const Spell& spell, const char* between = ", ") {
  std::string list;
  for (const auto& item : items) list += (list.empty() ? "" : between) + spell(item);
  return list;
}

void check_supported(const Program& program);

/// In the graph's order.
Values checked_inputs(const Frame& frame, const StateDict& inputs);

/// Fails if inputs differ in a size that has one name. Exporters give one name to sizes that may
/// differ, so this only explains a run that has failed.
void check_named_sizes(const Program& program, const StateDict& inputs);

}  // namespace wick::onnx
