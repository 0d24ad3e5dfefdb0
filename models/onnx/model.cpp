#include <wick/autograd.hpp>
#include <wick/onnx.hpp>

#include <algorithm>

#include "models/onnx/format/reader.hpp"
#include "models/onnx/operator.hpp"
#include "models/onnx/passes/passes.hpp"
#include "models/onnx/signature.hpp"

namespace wick::onnx {
namespace {

/// An output that the caller may change, with no effect on the model.
Tensor detached_from(const Program& program, const Tensor& output) {
  const auto shares = [&](const Slot& slot) {
    return slot.tensor.defined() && output.is_alias_of(slot.tensor);
  };
  const bool repeats = output.numel() > 1 && std::ranges::count(output.strides(), 0) > 0;
  return repeats || std::ranges::any_of(program.slots, shares) ? output.clone() : output;
}

const Program& held(const std::unique_ptr<Program>& program) {
  if (!program) fail(ErrorKind::Value, "this model has been moved from");
  return *program;
}

}  // namespace

Model::Model(Program program, const LoadOptions& options) {
  const NoGrad no_grad;
  bind_operators(program);
  check_supported(program);
  find_weights(program);
  if (options.optimize) optimize(program);
  plan_lifetimes(program);
  program_ = std::make_unique<Program>(std::move(program));
  to(options.device);
  requires_grad_();
  eval();
}

Model::Model(Model&& other) noexcept = default;
Model& Model::operator=(Model&& other) noexcept = default;
Model::~Model() = default;

Model Model::load(const std::filesystem::path& path, const LoadOptions& options) {
  return {read_program(path, options), options};
}

Model Model::load_bytes(std::span<const std::byte> bytes, const LoadOptions& options) {
  return {read_program(bytes, options), options};
}

const std::vector<ValueInfo>& Model::inputs() const { return held(program_).inputs; }
const std::vector<ValueInfo>& Model::outputs() const { return held(program_).outputs; }
const std::map<std::string, std::string>& Model::metadata() const {
  return held(program_).metadata;
}

void Model::members(nn::Members& member) {
  if (!program_) return;
  for (Slot& slot : program_->slots) {
    if (slot.role == Role::Parameter) member(slot.name, slot.tensor);
    if (slot.role == Role::Buffer) member.buffer(slot.name, slot.tensor);
  }
}

StateDict Model::run(const StateDict& inputs) const {
  const nn::Running running(*this);
  const Program& program = held(program_);
  Frame frame(program);
  frame.training = training();
  Values arguments = checked_inputs(frame, inputs);
  for (const Value& argument : arguments) {
    if (program.sample == kAbsent && frame.device.is_cpu()) frame.device = argument.tensor.device();
  }
  Values results;
  try {
    results = frame.run(program.graph, std::move(arguments));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Shape) check_named_sizes(program, inputs);
    throw;
  }
  StateDict outputs;
  for (std::size_t i = 0; i < results.size(); ++i) {
    outputs.set(program.outputs[i].name,
                detached_from(program, results[i].as_tensor().to(frame.device)));
  }
  return outputs;
}

Tensor Model::forward(const Tensor& x) const {
  if (inputs().size() != 1 || outputs().size() != 1) {
    fail(ErrorKind::Value,
         "forward is for one input and one output, but {} has {} and {}: run takes them by name",
         program_->source, inputs().size(), outputs().size());
  }
  return run({{inputs()[0].name, x}}).begin()->second;
}

}  // namespace wick::onnx
