#include "models/onnx/frame.hpp"

#include "base/thread_state.hpp"
#include "models/onnx/operator.hpp"

namespace wick::onnx {
namespace {

/// A chain of float16 arithmetic runs in float32, as on ONNX Runtime's CPU. Exporters spell norms
/// out in such chains, and the square of 256 is beyond float16 already.
Value run_arithmetic(const Operator& op, const Call& call) {
  if (call.placed_dtype(call.given(0)) != DType::Float16) return op.one(call);
  const Tensor wide = op.one(call.unrounded());
  Value result = wide.to(DType::Float16);
  result.unrounded = wide;
  return result;
}

}  // namespace

const Tensor& Value::as_tensor() const {
  if (!tensor.defined()) fail(ErrorKind::Value, "a value must be a tensor, not a sequence");
  return tensor;
}

Frame::Frame(const Program& program)
    : program(program), dtype(program.stored_dtype), values_(program.slots.size()) {
  if (program.sample == kAbsent) return;
  dtype = tensor(program.sample).dtype();
  device = tensor(program.sample).device();
}

Values Frame::run(const Graph& graph, Values arguments) {
  check_cancellation();
  if (arguments.size() != graph.inputs.size()) {
    fail(ErrorKind::Format, "a graph takes {} values, but is given {}", graph.inputs.size(),
         arguments.size());
  }
  for (std::size_t i = 0; i < arguments.size(); ++i)
    values_[graph.inputs[i]] = std::move(arguments[i]);
  for (const Node& node : graph.nodes) run(node);
  Values results;
  for (const Id id : graph.outputs) results.push_back(value(id));
  // The other values were freed at their last uses.
  for (const Id id : graph.inputs) take(id);
  for (const Id id : graph.own_outputs) take(id);
  return results;
}

void Frame::run(const Node& node) {
  try {
    const Call call(node, *this);
    if (node.op->is_arithmetic) {
      store(node, 0, run_arithmetic(*node.op, call));
    } else if (node.op->one != nullptr) {
      store(node, 0, node.op->one(call));
    } else {
      Values results = node.op->many(call);
      if (results.size() < node.outputs.size()) {
        fail(ErrorKind::Format, "it names {} outputs, but makes {}", node.outputs.size(),
             results.size());
      }
      for (std::size_t i = 0; i < results.size(); ++i) store(node, i, std::move(results[i]));
    }
  } catch (const Error& error) {
    const bool named = !node.name.empty() || node.outputs.empty();
    const std::string& name = named ? node.name : program.slots[node.outputs.back()].name;
    throw Error(error.kind(), text(R"({} "{}": {})", node.type, name, error.what()));
  }
  for (const Id id : node.last_uses) take(id);
}

void Frame::store(const Node& node, std::size_t output, Value value) {
  if (output < node.outputs.size() && node.outputs[output] != kAbsent)
    values_[node.outputs[output]] = std::move(value);
}

}  // namespace wick::onnx
