// Lists of tensors and optional values, as exporters use them inside a graph.
#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

/// The position that an input gives. It may count from the end, and be up to `last`.
int64_t position_in(const Call& c, std::size_t input, int64_t length, int64_t last) {
  const int64_t given = c.integer_or(input, last);
  const int64_t position = given < 0 ? given + length : given;
  if (position < 0 || position > last)
    fail(ErrorKind::Index, "position {} is outside a sequence of {}", given, length);
  return position;
}

Tensor item_at(const Call& c) {
  const std::vector<Tensor> items = c.sequence(0);
  return items[position_in(c, 1, std::ssize(items), std::ssize(items) - 1)];
}

Values inserted(const Call& c) {
  std::vector<Tensor> items = c.sequence(0);
  const int64_t length = std::ssize(items);
  items.insert(items.begin() + position_in(c, 2, length, length), c.given(1));
  return {Value(std::move(items))};
}

Values erased(const Call& c) {
  std::vector<Tensor> items = c.sequence(0);
  items.erase(items.begin() + position_in(c, 1, std::ssize(items), std::ssize(items) - 1));
  return {Value(std::move(items))};
}

Values split_to_sequence(const Call& c) {
  const Tensor& x = c.given(0);
  if (!c.has(1) && !c.flag("keepdims", true)) return {Value(x.unbind(c.axis(0)))};
  if (c.has(1) && c.given(1).dim() > 0) return {Value(x.split_with_sizes(c.ints(1), c.axis(0)))};
  return {Value(x.split(c.integer_or(1, 1), c.axis(0)))};
}

Tensor concatenated(const Call& c) {
  const std::vector<Tensor> items = on_one_device(c.sequence(0));
  const int64_t axis = c.attribute<int64_t>("axis");
  return c.flag("new_axis") ? stack(items, axis) : cat(items, axis);
}

/// Runs the body on each position of the sequences. An input that is a tensor is passed whole.
Values map_sequences(const Call& c) {
  const std::size_t length = c.sequence(0).size();
  std::vector<std::vector<Tensor>> lists(c.outputs());
  for (std::size_t i = 0; i < length; ++i) {
    Values arguments;
    for (std::size_t input = 0; input < c.size(); ++input) {
      const Value value = c.value(input);
      if (value.sequence) check_count(value.sequence->size(), length, "each sequence");
      arguments.push_back(value.sequence ? Value((*value.sequence)[i]) : value);
    }
    const Values results = c.run("body", std::move(arguments));
    if (results.size() < lists.size())
      fail(ErrorKind::Format, "its body gives only {} values", results.size());
    for (std::size_t j = 0; j < lists.size(); ++j) lists[j].push_back(results[j].as_tensor());
  }
  Values mapped;
  for (std::vector<Tensor>& list : lists) mapped.emplace_back(std::move(list));
  return mapped;
}

/// An optional that has an element is that tensor or sequence itself.
bool has_element(const Call& c) {
  return c.has(0) && (c.value(0).sequence || c.value(0).tensor.defined());
}

Values element_of_optional(const Call& c) {
  if (!has_element(c)) fail(ErrorKind::Value, "the optional is empty");
  return {c.value(0)};
}

}  // namespace

Operators sequence_operators() {
  return {
      {"SequenceEmpty", 0, "dtype",
       [](const Call&) { return Values{Value(std::vector<Tensor>())}; }},
      {"SequenceConstruct", kAnyNumber, "", [](const Call& c) { return Values{Value(c.all())}; }},
      {"SequenceLength", 1, "",
       [](const Call& c) { return tensor(c.sequence(0).size(), {.device = Device::cpu()}); }},
      {"SequenceAt", 2, "", item_at},
      {"SequenceInsert", 3, "", inserted},
      {"SequenceErase", 2, "", erased},
      {"SplitToSequence", 2, "axis keepdims", split_to_sequence},
      {"ConcatFromSequence", 1, "axis new_axis", concatenated},
      {"SequenceMap", kAnyNumber, "body", map_sequences},
      {"Optional", 1, "type",
       [](const Call& c) { return Values{c.has(0) ? c.value(0) : Value()}; }},
      {"OptionalGetElement", 1, "", element_of_optional},
      {"OptionalHasElement", 1, "",
       [](const Call& c) { return tensor(has_element(c), {.device = Device::cpu()}); }},
  };
}

}  // namespace wick::onnx
