#include <wick/autograd.hpp>
#include <wick/onnx.hpp>

#include "models/onnx/format/origin.hpp"
#include "models/onnx/format/reader.hpp"
#include "models/onnx/format/writer.hpp"
#include "models/onnx/passes/normalize.hpp"
#include "models/onnx/passes/passes.hpp"
#include "models/onnx/signature.hpp"

namespace wick::onnx {
namespace {

const Program& held(const std::unique_ptr<Program>& program) {
  if (!program) fail(ErrorKind::Value, "this model has been moved from");
  return *program;
}

}  // namespace

Model::Model(Program program, const LoadOptions& options) {
  const NoGrad no_grad;
  normalize(program);
  check_supported(program);
  find_weights(program);
  release_defaults(program);
  repair_phases(program);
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
  const ModelFile file(path);
  Model model(read_program(file, options), options);
  keep_origin(file, *model.program_);
  return model;
}

Model Model::load_bytes(std::span<const std::byte> bytes, const LoadOptions& options) {
  const ModelFile file(bytes);
  Model model(read_program(file, options), options);
  keep_origin(file, *model.program_);
  return model;
}

void Model::save(const std::filesystem::path& path) const {
  const nn::Running running(*this);
  const NoGrad no_grad;
  write_copy(held(program_), path);
}

const std::vector<ValueInfo>& Model::inputs() const { return held(program_).inputs; }
const std::vector<ValueInfo>& Model::inputs_with_defaults() const {
  return held(program_).inputs_with_defaults;
}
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
  std::optional<NoGrad> no_grad;
  if (program.rounds_activations) no_grad.emplace();
  Frame frame(program);
  frame.training = training();
  Values arguments = checked_inputs(frame, inputs);
  for (const auto& entry : inputs) {
    if (program.sample == kAbsent && frame.device.is_cpu()) frame.device = entry.second.device();
  }
  Values results;
  try {
    results = frame.run(program.graph, std::move(arguments));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Shape) check_named_sizes(program, inputs);
    throw;
  }
  return named_outputs(frame, results);
}

Tensor Model::forward(const Tensor& x) const {
  if (inputs().size() != 1 || outputs().size() != 1) {
    fail(ErrorKind::Value,
         "forward is for one input and one output, but {} has {} and {}: run takes them by name",
         program_->source, inputs().size(), outputs().size());
  }
  for (const ValueInfo* value : {inputs().data(), outputs().data()}) {
    if (value->is_sequence) {
      fail(ErrorKind::Value, R"(forward is for tensors, but "{}" is a sequence: use run)",
           value->name);
    }
  }
  return run({{inputs()[0].name, x}}).at(outputs()[0].name);
}

}  // namespace wick::onnx
