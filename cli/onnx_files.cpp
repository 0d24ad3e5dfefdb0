#include "onnx_files.hpp"

#include <wick/autograd.hpp>
#include <wick/io.hpp>

#include <algorithm>
#include <iostream>

#include "activity.hpp"
#include "io/formats.hpp"
#include "models/onnx/format/reader.hpp"
#include "models/onnx/operator.hpp"
#include "models/onnx/passes/passes.hpp"
#include "models/onnx/signature.hpp"
#include "overwrite_guard.hpp"
#include "printable.hpp"
#include "tensor_files.hpp"

namespace wick::cli {
namespace {

using onnx::listed;
using onnx::ValueInfo;

struct Contents {
  explicit Contents(onnx::Program& program) {
    onnx::for_each_graph(program.graph, [&](const onnx::Graph& graph) {
      for (const onnx::Node& node : graph.nodes) ++operators[node.type];
    });
    onnx::find_weights(program);
    for (const onnx::Slot& slot : program.slots) {
      if (slot.role == onnx::Role::Parameter) parameters.set(slot.name, slot.tensor);
    }
  }

  std::map<std::string, int64_t> operators;
  StateDict parameters;
};

std::string size_as_json(const onnx::Dimension& dimension) {
  if (dimension.size >= 0) return std::to_string(dimension.size);
  return dimension.name.empty() ? "null" : in_quotes(dimension.name);
}

std::string entry_as_json(const std::string& name, DType dtype, const std::string& shape) {
  return text(R"({{"name": {}, "dtype": "{}", "shape": {}}})", in_quotes(name), dtype, shape);
}

std::string value_as_json(const ValueInfo& value) {
  return entry_as_json(value.name, value.dtype,
                       value.shape ? '[' + listed(*value.shape, size_as_json) + ']' : "null");
}

void print_onnx_json(const onnx::Program& program, const Contents& contents) {
  const auto tensor = [](const StateDict::Entry& entry) {
    return entry_as_json(entry.first, entry.second.dtype(), to_string(entry.second.shape()));
  };
  const auto count = [](const auto& entry) {
    return text("{}: {}", in_quotes(entry.first), entry.second);
  };
  std::cout << text(R"({{"format": "onnx", "producer": {}, "opset": {}, "inputs": [{}], )"
                    R"("outputs": [{}], "tensors": [{}], "operators": {{{}}}, "lacking": [{}], )"
                    R"("metadata": {}}})",
                    in_quotes(program.producer), program.opset,
                    listed(program.inputs, value_as_json), listed(program.outputs, value_as_json),
                    listed(contents.parameters, tensor), listed(contents.operators, count),
                    listed(program.lacking, in_quotes), metadata_as_json(program.metadata))
            << '\n';
}

void print_values(std::string_view heading, const std::vector<ValueInfo>& values) {
  std::cout << heading << ":\n";
  for (const ValueInfo& value : values)
    std::cout << "  " << printable(value.name + "  " + to_string(value)) << '\n';
}

void print_description(const onnx::Program& program, const Contents& contents) {
  std::cout << text("ONNX, operator set {}{}{}\n", program.opset,
                    program.producer.empty() ? "" : ", from ", printable(program.producer));
  print_values("inputs", program.inputs);
  print_values("outputs", program.outputs);
  int64_t elements = 0;
  for (const auto& entry : contents.parameters) elements += entry.second.numel();
  const auto count = [](const auto& entry) { return text("{} {}", entry.second, entry.first); };
  std::cout << text("parameters: {} in {}\nnodes: {}\n", elements,
                    counted(contents.parameters.size(), "tensor"),
                    printable(listed(contents.operators, count)))
            << metadata_as_lines(program.metadata);
}

StateDict inputs_for(const onnx::Model& model, const RunSettings& settings) {
  if (settings.in.empty()) return {};
  StateDict inputs = load(settings.in, {.device = settings.device});
  // A file of one tensor may have no name for it.
  if (model.inputs().size() == 1 && inputs.size() == 1 && inputs.contains("tensor"))
    return {{model.inputs()[0].name, inputs.at("tensor")}};
  return inputs;
}

/// The model's file, and those that hold its external data.
std::vector<std::string> files_of_model(const std::string& model) {
  std::vector<std::string> paths{model};
  const files::Source source(model, true);
  const std::span bytes(source.mapping().get(), source.size());
  try {
    for (const std::string& location : onnx::external_files(bytes))
      paths.push_back((std::filesystem::path(model).parent_path() / location).string());
  } catch (const Error& error) {
    // Loading will refuse a damaged model too, and by its name.
    if (error.kind() != ErrorKind::Format) throw;
  }
  return paths;
}

std::vector<std::string> files_read_by(const RunSettings& settings) {
  std::vector<std::string> paths = files_of_model(settings.model);
  for (const std::string& tensors : {settings.in, settings.weights}) {
    if (!tensors.empty()) std::ranges::move(files_of_tensors(tensors), std::back_inserter(paths));
  }
  return paths;
}

}  // namespace

bool is_onnx(const std::string& path) {
  if (files::extension_of(path) == ".onnx") return true;
  const files::Source source(path, false);
  const std::string start = source.read(0, std::min<int64_t>(source.size(), 8));
  // Its version, and the tag of a later field. Safetensors has a length here, which ends in zeros.
  return start.size() == 8 && start[0] == 8 && start[1] > 0 && start[1] < 32 &&
         std::string_view("\x12\x1a\x22\x28\x32\x3a\x42").find(start[2]) != std::string::npos &&
         !start.ends_with(std::string(4, '\0'));
}

void inspect_onnx(const std::string& path, bool json) try {
  set_activity("reading " + path);
  onnx::Program program = onnx::read_program(path, {});
  onnx::bind_operators(program);
  (json ? print_onnx_json : print_description)(program, Contents(program));
  onnx::refuse_what_is_lacking(program);
} catch (const Error& error) {
  throw Error(error.kind(), printable(error.what()));
}

void run_onnx(const RunSettings& settings) try {
  set_activity("loading " + settings.model);
  check_output(settings.out, "--out", files_read_by(settings));
  const NoGrad no_grad;
  onnx::Model model = onnx::Model::load(settings.model, {.device = settings.device});
  if (!settings.weights.empty()) model.load_state_dict(load(settings.weights));
  set_activity("running " + settings.model + (settings.in.empty() ? "" : " on " + settings.in));
  const StateDict outputs = model.run(inputs_for(model, settings));
  set_activity("writing " + settings.out);
  save(outputs, settings.out);
  for (const auto& [name, y] : outputs)
    std::cout << text("{}  {} {}\n", printable(name), y.dtype(), y.shape());
  std::cout << text("wrote {} to {}\n", counted(outputs.size(), "tensor"), settings.out);
} catch (const Error& error) {
  throw Error(error.kind(), printable(error.what()));
}

}  // namespace wick::cli
