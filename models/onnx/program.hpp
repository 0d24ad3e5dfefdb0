// A model in memory: graphs of nodes, over one table of values.
#pragma once

#include <wick/onnx.hpp>

#include <set>
#include <unordered_map>
#include <variant>

#include "base/fail.hpp"
#include "base/sizes.hpp"
#include "models/onnx/format/element_types.hpp"

namespace wick::onnx {

/// An index into the table of values. A subgraph refers to outer values by the same ids.
using Id = std::int32_t;
/// An optional input or output that is left out.
constexpr Id kAbsent = -1;

struct Graph;
struct Operator;
struct Origin;

/// A tensor of strings is a list of them, except in a Constant node, where it is a tensor of codes.
/// A type is the code of its elements. An undefined tensor stands for a kind that Wick lacks.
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
  /// The version of the operator set that the file wrote it in. Only `upgrade_operators` reads it.
  int64_t opset = INT64_MAX;
  /// Whether it comes from the body of a local function.
  bool is_inlined = false;
  /// For an encoder of categories, the codes of the strings that it looks its first input up in.
  /// Setting it allows that input to hold strings. See strings.hpp.
  std::optional<Shape> known_strings = {};
};

struct Graph {
  std::vector<Id> inputs;
  std::vector<Id> outputs;
  std::vector<Node> nodes;
  /// The outputs that it makes, and does not just pass on from the graph around it.
  std::vector<Id> own_outputs;
  /// What the file declares for each output, which is all that is known of a loop with no rounds.
  std::vector<ValueInfo> declared_outputs;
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
  /// The file's type, where the dtype does not tell it: a string, or a type that was widened.
  ElementType element_type = ElementType::Undefined;
  /// For strings that the model holds or picks, the codes that they can have, in the labels' order.
  Shape vocabulary = {};
  /// Where the file has its TensorProto, or -1. Only such a tensor can be a weight, because only it
  /// can be written back.
  int64_t offset = -1;
  /// The stored tensor that this one was untied from.
  Id copy_of = kAbsent;
};

/// An input that the caller may leave out, because the file has an initializer of its name.
struct Default {
  Id id;
  /// Undefined for a parameter or a buffer, whose slot has the value.
  Tensor value = {};
};

}  // namespace wick::onnx

struct wick::detail::OnnxProgram {
  /// What errors call it.
  std::string source;
  std::string producer;
  int64_t opset = 0;
  /// The versions of the other domains' operator sets, such as "ai.onnx.ml".
  std::map<std::string, int64_t, std::less<>> other_opsets;
  std::map<std::string, std::string> metadata;
  std::vector<onnx::ValueInfo> inputs;
  std::vector<onnx::ValueInfo> outputs;
  /// These two lists are in the same order.
  std::vector<onnx::ValueInfo> inputs_with_defaults;
  std::vector<onnx::Default> defaults;
  onnx::Graph graph;
  std::vector<onnx::Slot> slots;
  /// Each string by its code, and each code by its string.
  std::vector<std::string> strings;
  std::unordered_map<std::string, int64_t> string_codes;
  /// What `Model::save` needs of the file.
  std::shared_ptr<onnx::Origin> origin;
  /// Any one parameter, whose device and dtype stand for all of them, and its dtype in the file.
  onnx::Id sample = onnx::kAbsent;
  DType stored_dtype = DType::Float32;
  /// No gradient passes a rounding to integers, so such a model has no parameters, and its runs are
  /// never recorded.
  bool rounds_activations = false;
  /// The operators, attributes and dtypes that the model needs and Wick lacks.
  std::set<std::string> unsupported;
};

namespace wick::onnx {

using Program = detail::OnnxProgram;

/// The items of a list such as "Add Mul", in which the tables of operators and passes are written.
std::vector<std::string_view> split(std::string_view words, char between);

Id add_slot(Program& program, Slot slot);
/// Adds a constant with no name. The tensor must be on the CPU.
Id add_constant(Program& program, Tensor value);

/// Undefined unless it is a constant.
Tensor constant_at(const Program& program, Id id);

}  // namespace wick::onnx
