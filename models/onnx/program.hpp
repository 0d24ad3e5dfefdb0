// A model in memory: graphs of nodes, over one table of values.
#pragma once

#include <wick/onnx.hpp>

#include <set>
#include <variant>

#include "base/fail.hpp"
#include "base/sizes.hpp"

namespace wick::onnx {

/// An index into the table of values. A subgraph refers to outer values by the same ids.
using Id = std::int32_t;
/// An optional input or output that is left out.
constexpr Id kAbsent = -1;

struct Graph;
struct Operator;

using Attribute = std::variant<int64_t, double, std::string, Tensor, Shape, std::vector<double>,
                               std::vector<std::string>, std::shared_ptr<Graph>>;

struct Node {
  /// Null if there is none of that name and type.
  template <class T>
  [[nodiscard]] const T* find(std::string_view attribute) const {
    const auto found = attributes.find(attribute);
    return found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
  }
  template <class T>
  [[nodiscard]] T find_or(std::string_view attribute, T otherwise) const {
    const T* found = find<T>(attribute);
    if (found == nullptr) return otherwise;
    return *found;
  }
  [[nodiscard]] Id input(std::size_t i) const { return i < inputs.size() ? inputs[i] : kAbsent; }
  [[nodiscard]] std::vector<Graph*> subgraphs() const;
  /// Its inputs, and all that its subgraphs read.
  [[nodiscard]] std::vector<Id> reads() const;

  std::string type;
  std::string name = {};
  std::vector<Id> inputs = {};
  std::vector<Id> outputs = {};
  std::map<std::string, Attribute, std::less<>> attributes = {};
  const Operator* op = nullptr;
  /// The values that can be freed once this node has run.
  std::vector<Id> last_uses = {};
};

struct Graph {
  std::vector<Id> inputs;
  std::vector<Id> outputs;
  std::vector<Node> nodes;
  /// The outputs that it makes, and does not just pass on from the graph around it.
  std::vector<Id> own_outputs;
};

/// Calls `visit` with each graph, the inner ones first.
void for_each_graph(Graph& graph, const std::function<void(Graph&)>& visit);

enum class Role : std::uint8_t {
  Computed,
  /// A constant stays on the CPU, so reading it as a shape or a setting never synchronises a
  /// device.
  Constant,
  Parameter,
  Buffer
};

struct Slot {
  std::string name;
  Role role = Role::Computed;
  Tensor tensor = {};
};

}  // namespace wick::onnx

struct wick::detail::OnnxProgram {
  /// What errors call it.
  std::string source;
  std::string producer;
  int64_t opset = 0;
  std::map<std::string, std::string> metadata;
  std::vector<onnx::ValueInfo> inputs;
  std::vector<onnx::ValueInfo> outputs;
  onnx::Graph graph;
  std::vector<onnx::Slot> slots;
  /// Any one parameter, whose device and dtype stand for all of them, and its dtype in the file.
  onnx::Id sample = onnx::kAbsent;
  DType stored_dtype = DType::Float32;
  /// The operators, attributes and dtypes that the model needs and Wick lacks.
  std::set<std::string> unsupported;
};

namespace wick::onnx {

using Program = detail::OnnxProgram;

Id add_slot(Program& program, Slot slot);

/// Undefined unless it is a constant.
Tensor constant_at(const Program& program, Id id);

}  // namespace wick::onnx
