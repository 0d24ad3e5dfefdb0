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

/// Returns the graph's arguments, in its order. The inputs that have defaults go into the frame.
Values checked_inputs(Frame& frame, const StateDict& inputs);

/// The results by name, on the frame's device. The caller may change them, with no effect on the
/// model.
StateDict named_outputs(const Frame& frame, const Values& results);

/// Fails if inputs differ in a size that has one name. Exporters give one name to sizes that may
/// differ, so this only explains a run that has failed.
void check_named_sizes(const Program& program, const StateDict& inputs);

}  // namespace wick::onnx
