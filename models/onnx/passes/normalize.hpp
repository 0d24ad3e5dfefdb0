// The passes that bring any exporter's file into the one form that the operators are written for.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Upgrades the operators, drops the nodes that no output needs, labels the strings, and binds the
/// operators. What Wick lacks is recorded in the program, and does not throw yet.
void normalize(Program& program);

/// Rewrites the forms of older operator sets into today's.
void upgrade_operators(Program& program);

/// Runs after `find_weights`. It turns each default that is not a weight into a value of the run,
/// so that no later pass folds it away.
void release_defaults(Program& program);

}  // namespace wick::onnx
