#include "models/onnx/strings.hpp"

#include <wick/from_values.hpp>

#include <algorithm>
#include <unordered_set>

#include "models/onnx/operator.hpp"

namespace wick::onnx {
namespace {

/// The limit on the codes that labelling may copy, which is quadratic at worst.
constexpr int64_t kMaxCopiedCodes = 1 << 25;

/// Whether each element of its outputs is an element of an input.
bool only_moves_values(const Node& node) {
  constexpr std::string_view kMovers =
      "Compress Concat ConcatFromSequence DepthToSpace Expand Flatten Gather GatherElements "
      "GatherND Identity OneHot Reshape ReverseSequence SequenceAt SequenceConstruct SequenceErase "
      "SequenceInsert Slice SpaceToDepth Split SplitToSequence Squeeze Tile Transpose Unsqueeze "
      "Where ai.onnx.ml.ArrayFeatureExtractor";
  return std::ranges::count(split(kMovers, ' '), node.type) > 0;
}

bool is_cast(const Node& node) { return node.type == "Cast" || node.type == "CastLike"; }

/// The values whose elements a node may pass on to one of its outputs.
std::vector<Id> passed_to(const Node& node, std::size_t output) {
  if (is_cast(node)) return {node.input(0)};
  // Only Split has several outputs. Looking at all the inputs for each would take quadratic time.
  if (only_moves_values(node))
    return node.outputs.size() > 1 ? std::vector{node.input(0)} : node.inputs;
  std::vector<Id> ids;
  if (node.type != "If") return ids;
  for (const std::string_view name : {"then_branch", "else_branch"}) {
    const auto* branch = node.find<std::shared_ptr<Graph>>(name);
    if (branch != nullptr && output < (*branch)->outputs.size())
      ids.push_back((*branch)->outputs[output]);
  }
  return ids;
}

ElementType noted_type(const Program& program, Id id) {
  return id == kAbsent ? ElementType::Undefined : program.slots[id].element_type;
}

ElementType type_of_output(const Program& program, const Node& node, std::size_t output) {
  const auto named = [&](std::string_view attribute) {
    const ElementType type = element_type_from(node.find_or<int64_t>(attribute, 0));
    return type == ElementType::String || is_narrow(type) ? type : ElementType::Undefined;
  };
  if (node.type == "Cast") return named("to");
  if (node.type == "CastLike") return noted_type(program, node.input(1));
  if (node.type.ends_with("QuantizeLinear"))
    return node.input(2) == kAbsent ? named("output_dtype") : noted_type(program, node.input(2));
  for (const Id id : passed_to(node, output)) {
    if (noted_type(program, id) != ElementType::Undefined) return noted_type(program, id);
  }
  return ElementType::Undefined;
}

void infer_types_in(Program& program, Graph& graph, const std::function<void(Node&)>& lower) {
  for (Node& node : graph.nodes) {
    for (Graph* inner : node.subgraphs()) infer_types_in(program, *inner, lower);
    if (lower) lower(node);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const Id id = node.outputs[i];
      if (id != kAbsent && noted_type(program, id) == ElementType::Undefined)
        program.slots[id].element_type = type_of_output(program, node, i);
    }
  }
}

/// A list without repeats, in the order of first appearance.
struct CodeList {
  std::vector<int64_t> codes;
  std::unordered_set<int64_t> seen;
};

class Labeller {
 public:
  explicit Labeller(Program& program) : program_(program) {}

  void run() && {
    Graph& graph = program_.graph;
    for (const Id id : graph.inputs) input_labels_.try_emplace(id);
    follow(graph);
    std::vector<Node> nodes;
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
      if (holds_strings(program_, graph.inputs[i]))
        nodes.push_back(encoder_for(graph.inputs[i], program_.inputs[i]));
    }
    graph.nodes.insert(graph.nodes.begin(), nodes.begin(), nodes.end());
    for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
      if (holds_strings(program_, graph.outputs[i]))
        graph.nodes.push_back(decoder_for(graph.outputs[i], program_.outputs[i]));
    }
  }

 private:
  /// Where the strings of a value can come from: the model's inputs, and values with a vocabulary.
  [[nodiscard]] std::vector<int64_t> sources_of(Id id) const {
    const auto found = sources_.find(id);
    return found == sources_.end() ? std::vector<int64_t>{id} : found->second;
  }

  [[nodiscard]] bool is_input(int64_t id) const { return input_labels_.contains(id); }

  [[nodiscard]] bool comes_from_input(Id id) const {
    return std::ranges::any_of(sources_of(id), [&](int64_t source) { return is_input(source); });
  }

  void spend(std::size_t codes) {
    copied_ += static_cast<int64_t>(codes);
    if (copied_ > kMaxCopiedCodes)
      fail(ErrorKind::Format, "{} has too many lists of strings", program_.source);
  }

  void add(CodeList& list, std::span<const int64_t> codes) {
    spend(codes.size() + 1);
    for (const int64_t code : codes) {
      if (list.seen.insert(code).second) list.codes.push_back(code);
    }
  }

  std::vector<int64_t> vocabulary_of(Id id) {
    CodeList list;
    for (const int64_t source : sources_of(id)) add(list, program_.slots[source].vocabulary);
    return std::move(list.codes);
  }

  /// An input's labels are all the strings that it is compared with. Any other behaves as -1 does.
  void compare(Id id, std::span<const int64_t> codes) {
    const std::vector<int64_t> sources = sources_of(id);
    spend(sources.size());
    for (const int64_t source : sources) {
      if (is_input(source)) add(input_labels_[source], codes);
    }
  }

  bool is_right_on_codes(const Node& node) {
    const auto is_string = [&](Id id) { return holds_strings(program_, id); };
    if (node.known_strings) {
      if (is_string(node.input(0))) compare(node.input(0), *node.known_strings);
      return true;
    }
    if (is_cast(node))
      return is_string(node.input(0)) == std::ranges::any_of(node.outputs, is_string);
    if (node.type == "If") return !is_string(node.input(0));
    for (const Graph* body : node.subgraphs()) {
      if (std::ranges::any_of(body->outputs, is_string)) return false;
    }
    if (std::ranges::none_of(node.inputs, is_string)) return true;
    if (node.type != "Equal" || node.inputs.size() != 2) {
      return only_moves_values(node) || node.type == "Shape" || node.type == "Size" ||
             node.type == "SequenceLength";
    }
    const Id a = node.inputs[0];
    const Id b = node.inputs[1];
    // Two strings that are both unknown may still differ.
    if (!is_string(a) || !is_string(b) || (comes_from_input(a) && comes_from_input(b)))
      return false;
    compare(a, vocabulary_of(b));
    compare(b, vocabulary_of(a));
    return true;
  }

  void follow(const Graph& graph) {
    for (const Node& node : graph.nodes) {
      for (const Graph* inner : node.subgraphs()) follow(*inner);
      if (!is_right_on_codes(node) && find_operator(node.type) != nullptr)
        program_.unsupported.insert(text("{} with strings", node.type));
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        const Id output = node.outputs[i];
        if (!holds_strings(program_, output) || !program_.slots[output].vocabulary.empty())
          continue;
        CodeList sources;
        for (const Id id : passed_to(node, i)) {
          if (holds_strings(program_, id)) add(sources, sources_of(id));
        }
        sources_[output] = std::move(sources.codes);
      }
    }
  }

  void set_labels(ValueInfo& value, const std::vector<int64_t>& codes) {
    value.labels.clear();
    for (const int64_t code : codes) {
      spend(program_.strings[code].size());
      value.labels.push_back(program_.strings[code]);
    }
    if (value.is_sequence || value.is_optional)
      program_.unsupported.insert("sequences and optionals of strings as inputs or outputs");
  }

  Node look_up(const std::vector<int64_t>& table, Id index, Id result) {
    Node node{"Gather"};
    node.inputs = {add_constant(program_, tensor(table, {.device = Device::cpu()})), index};
    node.outputs = {result};
    return node;
  }

  /// Puts a new input in the place of `id`, and returns the node that makes codes of its indices.
  Node encoder_for(Id& id, ValueInfo& input) {
    std::vector<int64_t> table = input_labels_[id].codes;
    set_labels(input, table);
    // The index -1 takes the last entry.
    table.push_back(-1);
    const Id codes = std::exchange(id, add_slot(program_, Slot(program_.slots[id])));
    return look_up(table, id, codes);
  }

  /// Puts a new output in the place of `id`, and returns the node that makes its indices.
  Node decoder_for(Id& id, ValueInfo& output) {
    if (comes_from_input(id))
      program_.unsupported.insert("an input of strings that is passed on to an output");
    const std::vector<int64_t> codes = vocabulary_of(id);
    set_labels(output, codes);
    output.dtype = DType::Int64;
    spend(program_.strings.size());
    std::vector<int64_t> table(program_.strings.size() + 1, -1);
    for (std::size_t i = 0; i < codes.size(); ++i) table[codes[i]] = static_cast<int64_t>(i);
    const Id held = std::exchange(id, add_slot(program_, {output.name}));
    return look_up(table, held, id);
  }

  Program& program_;
  std::unordered_map<Id, std::vector<int64_t>> sources_;
  /// Each of the model's inputs has an entry.
  std::map<int64_t, CodeList> input_labels_;
  int64_t copied_ = 0;
};

}  // namespace

Shape intern(Program& program, const std::vector<std::string>& words) {
  Shape codes;
  for (const std::string& word : words) {
    const auto [entry, is_new] = program.string_codes.emplace(word, std::ssize(program.strings));
    if (is_new) program.strings.push_back(word);
    codes.push_back(entry->second);
  }
  return codes;
}

void declare_strings(Program& program, Id value, Shape codes) {
  if (value == kAbsent) return;
  program.slots[value].element_type = ElementType::String;
  program.slots[value].vocabulary = std::move(codes);
}

void infer_element_types(Program& program, const std::function<void(Node&)>& lower) {
  infer_types_in(program, program.graph, lower);
}

void label_strings(Program& program) {
  infer_element_types(program);
  Labeller(program).run();
}

}  // namespace wick::onnx
