// Reads graphs into nodes, and inlines the calls of local functions.
#pragma once

#include <array>

#include "models/onnx/format/scope.hpp"
#include "models/onnx/format/stored_tensors.hpp"

namespace wick::onnx {

inline bool is_standard(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

/// The version of the standard operator set, among those that a model or a function imports.
std::optional<int64_t> standard_opset(const std::vector<Message>& imports);

class GraphReader {
 public:
  /// The arguments must outlive this.
  GraphReader(const ModelFile& file, const LoadOptions& options, Program& program);

  /// Adds the graph's names to `scope`. Its inputs are those that have no initializer.
  Graph read(const Message& message, Scope& scope);

 private:
  /// The domain, the name and the overload.
  using FunctionKey = std::array<std::string_view, 3>;

  Id add(Slot slot);
  void read_nodes(const std::vector<Message>& nodes, Scope& scope, Graph& graph);
  void read_node(const Message& message, const Scope& scope, Graph& graph);
  void inline_call(const Message& function, const Node& call, Arguments arguments, Graph& graph);
  Attribute read_attribute(const Argument& argument);
  std::optional<Slot> read_tensor(const Message& attribute);
  bool read_constant(Node& node, std::string_view name, const Message& attribute);
  void count(std::size_t parts);
  /// Charges the bytes to the limit on inlining, while a function's body is being read.
  void count_inlined(int64_t bytes);

  Program& program_;
  StoredTensors tensors_;
  std::map<FunctionKey, Message> functions_;
  std::size_t depth_ = 0;
  std::size_t open_calls_ = 0;
  int64_t parts_ = 0;
  int64_t inlined_bytes_left_;
};

}  // namespace wick::onnx
