#include "models/onnx/format/reader.hpp"

#include <algorithm>

#include "models/onnx/format/declarations.hpp"
#include "models/onnx/format/graph_reader.hpp"

namespace wick::onnx {
namespace {

/// Before this version of the format, a file named no operator set, and meant the first.
constexpr int64_t kFirstIrWithOpsets = 3;

void read_header(const Message& model, Program& program) {
  program.producer = model.text(field::model::kProducer);
  if (const std::string_view version = model.text(field::model::kProducerVersion); !version.empty())
    program.producer += text(" {}", version);
  const std::vector<Message> imports = model.messages(field::model::kOpsets);
  const int64_t format = model.integer(field::model::kIrVersion);
  if (imports.empty() && (format <= 0 || format >= kFirstIrWithOpsets))
    damaged("it names no operator set, so may be cut off");
  program.opset = standard_opset(imports).value_or(imports.empty() ? 1 : 0);
  for (const Message& set : imports) {
    if (const std::string_view domain = set.text(field::opset::kDomain); !is_standard(domain))
      program.other_opsets[std::string(domain)] = set.integer(field::opset::kVersion);
  }
  for (const Message& entry : model.messages(field::model::kMetadata))
    program.metadata.emplace(entry.text(field::entry::kKey), entry.text(field::entry::kValue));
}

/// What is declared in one list, with each name once.
std::vector<ValueInfo> read_declarations(const std::vector<Message>& values, Program& program) {
  std::vector<ValueInfo> list;
  std::set<std::string_view> names;
  for (const Message& value : values) {
    Declaration declared = read_declaration(value);
    if (declared.info.name.empty()) damaged("one of its inputs has no name");
    if (!declared.unsupported.empty()) program.unsupported.insert(declared.unsupported);
    if (names.insert(value.text(field::value::kName)).second)
      list.push_back(std::move(declared.info));
  }
  return list;
}

void add_default(Program& program, ValueInfo input, Id id) {
  Slot& slot = program.slots[id];
  if (!slot.tensor.defined() || slot.element_type == ElementType::String || input.is_sequence)
    return;
  input.dtype = slot.tensor.dtype();
  // Fusion counts on the shape of a weight, so an input that may have another is not one.
  if (!input.shape ||
      !std::ranges::equal(*input.shape, slot.tensor.shape(), {}, &Dimension::size)) {
    slot.offset = -1;
  }
  program.inputs_with_defaults.push_back(std::move(input));
  program.defaults.push_back({id});
}

void read_signature(const Message& model, const Scope& scope, Program& program) {
  const Message graph = model.message(field::model::kGraph);
  const bool has_defaults = model.integer(field::model::kIrVersion) >= kFirstIrWithDefaults;
  for (ValueInfo& input : read_declarations(graph.messages(field::graph::kInputs), program)) {
    const Id id = scope.look_up(input.name);
    if (program.slots[id].role == Role::Computed) {
      program.inputs.push_back(std::move(input));
    } else if (has_defaults) {
      add_default(program, std::move(input), id);
    }
  }
  program.outputs = read_declarations(graph.messages(field::graph::kOutputs), program);
  program.graph.declared_outputs = program.outputs;
  program.graph.outputs.clear();
  for (const ValueInfo& output : program.outputs)
    program.graph.outputs.push_back(scope.look_up(output.name));
}

}  // namespace

Program read_program(const ModelFile& file, const LoadOptions& options) {
  return file.with_name_in_errors([&] {
    const Message model = file.model();
    Program program;
    program.source = file.source().name();
    program.origin = std::make_shared<Origin>();
    read_header(model, program);
    // A file that imports only other domains gets the newest forms, as in ONNX Runtime.
    Scope scope{program.opset > 0 ? program.opset : INT64_MAX};
    program.graph =
        GraphReader(file, options, program).read(model.message(field::model::kGraph), scope);
    read_signature(model, scope, program);
    return program;
  });
}

}  // namespace wick::onnx
