#include "models/onnx/classical/classical.hpp"

#include <algorithm>

#include "models/onnx/classical/preparation.hpp"
#include "models/onnx/strings.hpp"

namespace wick::onnx {
namespace {

classical::Family all_families() {
  classical::Family all;
  for (const auto family :
       {classical::feature_operators, classical::encoder_operators, classical::linear_operators,
        classical::svm_operators, classical::tree_operators}) {
    for (const classical::Row& row : family()) all.push_back(row);
  }
  return all;
}

bool makes_float64(const Node& node) {
  return std::ranges::any_of(node.attributes, [](const auto& attribute) {
    const auto& [name, value] = attribute;
    if (const auto* x = std::get_if<Tensor>(&value))
      return x->defined() && x->dtype() == DType::Float64;
    const auto* code = std::get_if<int64_t>(&value);
    return (name == "to" || name == "dtype") && code != nullptr &&
           dtype_from(*code) == DType::Float64;
  });
}

bool has_float64(Program& program) {
  bool found = std::ranges::count(program.inputs, DType::Float64, &ValueInfo::dtype) > 0 ||
               std::ranges::any_of(program.slots, [](const Slot& slot) {
                 return slot.tensor.defined() && slot.tensor.dtype() == DType::Float64;
               });
  for_each_graph(program.graph, [&](const Graph& graph) {
    found = found || std::ranges::any_of(graph.nodes, makes_float64);
  });
  return found;
}

/// Gives each output that is a ZipMap's the names of its columns.
void label_columns(Program& program) {
  // Any number of outputs may repeat one map, so the file's size does not bound their labels.
  constexpr std::size_t kMostBytes = 1 << 28;
  std::map<Id, const std::vector<std::string>*> columns;
  for (const Node& node : program.graph.nodes) {
    if (node.outputs.size() != 1) continue;
    if (node.type == "ai.onnx.ml.ZipMap")
      columns[node.outputs[0]] = node.find<std::vector<std::string>>("columns");
    if (node.type == "Identity" && columns.contains(node.input(0)))
      columns[node.outputs[0]] = columns.at(node.input(0));
  }
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < program.outputs.size(); ++i) {
    const std::vector<std::string>* names = columns[program.graph.outputs[i]];
    if (names == nullptr) continue;
    for (const std::string& name : *names) bytes += sizeof(std::string) + name.size();
    if (bytes > kMostBytes) fail(ErrorKind::Format, "{} has too many labels", program.source);
    program.outputs[i].labels = *names;
    program.outputs[i].shape = {Dimension{}, Dimension{static_cast<int64_t>(names->size())}};
  }
}

}  // namespace

Operators classical_operators() {
  Operators operators;
  for (const classical::Row& row : all_families()) operators.push_back(row.op);
  return operators;
}

void prepare_classical(Program& program) {
  const classical::Family rows = all_families();
  const bool wide = has_float64(program);
  infer_element_types(program, [&](Node& node) {
    const auto row = std::ranges::find(rows, node.type, [](const auto& r) { return r.op.type; });
    if (row == rows.end() || row->prepare == nullptr) return;
    std::set<std::string> lacking;
    bind_operator(node, lacking);
    program.unsupported.insert(lacking.begin(), lacking.end());
    if (!lacking.empty()) return;
    try {
      classical::Preparation preparation(program, node, wide);
      row->prepare(preparation);
    } catch (const Error& error) {
      throw Error(error.kind(),
                  text(R"({}: {} "{}": {})", program.source, node.type, node.name, error.what()));
    }
  });
  label_columns(program);
}

}  // namespace wick::onnx
