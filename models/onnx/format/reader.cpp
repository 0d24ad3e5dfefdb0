#include "models/onnx/format/reader.hpp"

#include <algorithm>
#include <unordered_map>

#include "models/onnx/format/element_types.hpp"
#include "models/onnx/format/fields.hpp"
#include "models/onnx/format/stored_tensors.hpp"

namespace wick::onnx {
namespace {

/// A protocol buffer's own limit. A larger model keeps its weights outside.
constexpr int64_t kMaxBytes = int64_t{1} << 31;
constexpr std::size_t kDeepestGraph = 32;
/// The limit on the total number of nodes, attributes and names.
constexpr int64_t kMaxParts = 1 << 23;

enum class AttributeType : std::uint8_t {
  Float = 1,
  Int,
  String,
  Tensor,
  Graph,
  Floats,
  Ints,
  Strings
};

void check_depth(std::size_t depth) {
  if (depth >= kDeepestGraph) damaged(text("its graphs are nested over {} deep", kDeepestGraph));
}

bool is_standard(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

Message graph_of(std::string_view bytes) {
  if (std::ssize(bytes) > kMaxBytes) damaged("it is over 2 GiB");
  if (!Message(bytes).has(field::model::kGraph)) damaged("it has no graph");
  return Message(bytes).message(field::model::kGraph);
}

class Reader {
 public:
  Reader(const files::Source& source, std::string_view bytes, const LoadOptions& options)
      : bytes_(bytes), tensors_(source, bytes, options) {
    program_.source = source.name();
  }

  Program read() && {
    const Message top = graph_of(bytes_);
    read_header(Message(bytes_));
    program_.graph = read_graph(top);
    for (const Message& input : top.messages(field::graph::kInputs)) {
      if (!is_stored(input.text(field::value::kName))) program_.inputs.push_back(read_info(input));
    }
    for (const Message& output : top.messages(field::graph::kOutputs))
      program_.outputs.push_back(read_info(output));
    return std::move(program_);
  }

 private:
  void read_header(const Message& model) {
    program_.producer = model.text(field::model::kProducer);
    if (const std::string_view version = model.text(field::model::kProducerVersion);
        !version.empty()) {
      program_.producer += text(" {}", version);
    }
    for (const Message& set : model.messages(field::model::kOpsets)) {
      if (is_standard(set.text(field::opset::kDomain)))
        program_.opset = set.integer(field::opset::kVersion);
    }
    if (!model.has(field::model::kOpsets)) damaged("it names no operator set, so may be cut off");
    for (const Message& entry : model.messages(field::model::kMetadata))
      program_.metadata.emplace(entry.text(field::entry::kKey), entry.text(field::entry::kValue));
    has_functions_ = model.has(field::model::kFunctions);
  }

  void count(std::size_t parts) {
    parts_ += static_cast<int64_t>(parts);
    if (parts_ > kMaxParts) damaged(text("it has over {} nodes and names", kMaxParts));
  }

  Id define(std::string_view name, Role role = Role::Computed, Tensor tensor = {}) {
    count(1);
    const Id id = add_slot(program_, {std::string(name), role, std::move(tensor)});
    if (!scopes_.back().emplace(name, id).second)
      damaged(text(R"(two of its values are named "{}")", name));
    return id;
  }

  Id look_up(std::string_view name) {
    count(1);
    for (std::size_t depth = scopes_.size(); depth-- > 0;) {
      if (const auto found = scopes_[depth].find(name); found != scopes_[depth].end())
        return found->second;
    }
    damaged(text(R"(it uses the value "{}" before anything makes it)", name));
  }

  /// Older files list their weights among the inputs too.
  [[nodiscard]] bool is_stored(std::string_view name) const {
    const auto found = scopes_.back().find(name);
    return found != scopes_.back().end() && program_.slots[found->second].role != Role::Computed;
  }

  DType known_dtype(int64_t code) {
    if (!dtype_from(code)) program_.unsupported.insert(unsupported_dtype(code));
    return dtype_from(code).value_or(DType::Float32);
  }

  /// Undefined if Wick lacks its dtype.
  Tensor read_tensor(const Message& tensor) {
    const int64_t code = tensor.integer(field::tensor::kType);
    const DType dtype = known_dtype(code);
    return dtype_from(code) ? tensors_.read(tensor, dtype) : Tensor();
  }

  ValueInfo read_info(const Message& value) {
    ValueInfo info{std::string(value.text(field::value::kName))};
    const Message declared = value.message(field::value::kType);
    if (!declared.has(field::value::kTensorType)) {
      program_.unsupported.insert("inputs and outputs that are no tensors");
      return info;
    }
    const Message type = declared.message(field::value::kTensorType);
    info.dtype = known_dtype(type.integer(field::value::kElementType));
    if (!type.has(field::value::kShape)) return info;
    info.shape.emplace();
    for (const Message& dim : type.message(field::value::kShape).messages(field::value::kDims)) {
      if (info.shape->size() == kMaxRank) damaged(text("a shape has over {} sizes", kMaxRank));
      count(1);
      const int64_t size = dim.has(field::value::kSize) ? dim.integer(field::value::kSize) : -1;
      info.shape->push_back(
          {std::max<int64_t>(size, -1), std::string(dim.text(field::value::kSymbol))});
    }
    return info;
  }

  /// The graph's names stay in scope after the call.
  Graph read_graph(const Message& message) {
    check_depth(scopes_.size());
    scopes_.emplace_back();
    Graph graph;
    for (const Message& tensor : message.messages(field::graph::kInitializers))
      define(tensor.text(field::tensor::kName), Role::Constant, read_tensor(tensor));
    for (const Message& sparse : message.messages(field::graph::kSparse)) {
      program_.unsupported.insert("sparse tensors");
      define(sparse.message(1).text(field::tensor::kName), Role::Constant);
    }
    for (const Message& input : message.messages(field::graph::kInputs)) {
      const std::string_view name = input.text(field::value::kName);
      if (!is_stored(name)) graph.inputs.push_back(define(name));
    }
    for (const Message& node : message.messages(field::graph::kNodes))
      graph.nodes.push_back(read_node(node));
    for (const Message& output : message.messages(field::graph::kOutputs))
      graph.outputs.push_back(look_up(output.text(field::value::kName)));
    return graph;
  }

  Node read_node(const Message& message) {
    count(1);
    Node node{std::string(message.text(field::node::kType)),
              std::string(message.text(field::node::kName))};
    if (const std::string_view domain = message.text(field::node::kDomain); !is_standard(domain)) {
      node.type = text("{}.{}", domain, node.type);
      if (has_functions_)
        program_.unsupported.insert("local functions, which onnx.inliner removes");
    }
    for (const std::string_view name : message.texts(field::node::kInputs)) {
      count(1);
      node.inputs.push_back(name.empty() ? kAbsent : look_up(name));
    }
    for (const Message& attribute : message.messages(field::node::kAttributes)) {
      count(1);
      const std::string_view name = attribute.text(field::attribute::kName);
      node.attributes.emplace(name, read_attribute(attribute));
    }
    for (const std::string_view name : message.texts(field::node::kOutputs)) {
      count(1);
      node.outputs.push_back(name.empty() ? kAbsent : define(name));
    }
    for (std::vector<Id>* ids : {&node.inputs, &node.outputs}) {
      while (!ids->empty() && ids->back() == kAbsent) ids->pop_back();
    }
    return node;
  }

  Attribute read_attribute(const Message& message) {
    namespace number = field::attribute;
    const int64_t type = std::clamp<int64_t>(message.integer(number::kType), 0, UINT8_MAX);
    switch (static_cast<AttributeType>(type)) {
      case AttributeType::Float: {
        const std::vector<float> values = message.floats(number::kFloat);
        return values.empty() ? 0.0 : values.back();
      }
      case AttributeType::Int: return message.integer(number::kInt);
      case AttributeType::String: return std::string(message.text(number::kString));
      case AttributeType::Tensor: return read_tensor(message.message(number::kTensor));
      case AttributeType::Graph: {
        auto graph = std::make_shared<Graph>(read_graph(message.message(number::kGraph)));
        scopes_.pop_back();
        return graph;
      }
      case AttributeType::Floats: {
        const std::vector<float> values = message.floats(number::kFloats);
        return std::vector<double>(values.begin(), values.end());
      }
      case AttributeType::Ints: return Shape(message.integers(number::kInts));
      case AttributeType::Strings: {
        const std::vector<std::string_view> values = message.texts(number::kStrings);
        count(values.size());
        return std::vector<std::string>(values.begin(), values.end());
      }
    }
    program_.unsupported.insert(text("the type of the attribute {}", message.text(number::kName)));
    return Tensor();
  }

  std::string_view bytes_;
  StoredTensors tensors_;
  Program program_;
  std::vector<std::unordered_map<std::string_view, Id>> scopes_;
  int64_t parts_ = 0;
  bool has_functions_ = false;
};

void add_locations(const Message& graph, std::size_t depth, std::set<std::string>& locations) {
  check_depth(depth);
  const auto add = [&](const Message& tensor) {
    if (const auto location = location_of(tensor)) locations.insert(*location);
  };
  std::ranges::for_each(graph.messages(field::graph::kInitializers), add);
  for (const Message& node : graph.messages(field::graph::kNodes)) {
    for (const Message& attribute : node.messages(field::node::kAttributes)) {
      add(attribute.message(field::attribute::kTensor));
      if (attribute.has(field::attribute::kGraph))
        add_locations(attribute.message(field::attribute::kGraph), depth + 1, locations);
    }
  }
}

template <class Read>
auto with_file_name_in_errors(std::string_view name, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Format) throw;
    throw Error(error.kind(), text("{} cannot be read as ONNX: {}", name, error.what()));
  }
}

std::string_view letters(const std::byte* bytes, std::size_t count) {
  return {reinterpret_cast<const char*>(bytes), count};
}

Program read_all(const files::Source& source, const std::byte* bytes, const LoadOptions& options) {
  return with_file_name_in_errors(source.name(), [&] {
    const std::string_view all = letters(bytes, source.size());
    if (all.starts_with("version https://git-lfs")) damaged("it is only a Git LFS pointer");
    return Reader(source, all, options).read();
  });
}

std::vector<std::string> read_locations(std::string_view name, std::string_view bytes) {
  return with_file_name_in_errors(name, [&] {
    std::set<std::string> locations;
    add_locations(graph_of(bytes), 0, locations);
    return std::vector(locations.begin(), locations.end());
  });
}

constexpr const char* kNameOfBytes = "the data";

}  // namespace

Program read_program(const std::filesystem::path& path, const LoadOptions& options) {
  const files::Source source(path.string(), true);
  return read_all(source, source.mapping().get(), options);
}

Program read_program(std::span<const std::byte> bytes, const LoadOptions& options) {
  return read_all(files::Source(kNameOfBytes, bytes), bytes.data(), options);
}

std::vector<std::string> external_files(std::span<const std::byte> bytes) {
  return read_locations(kNameOfBytes, letters(bytes.data(), bytes.size()));
}

std::vector<std::string> external_files(const std::filesystem::path& path) {
  const files::Source source(path.string(), true);
  return read_locations(source.name(), letters(source.mapping().get(), source.size()));
}

}  // namespace wick::onnx
