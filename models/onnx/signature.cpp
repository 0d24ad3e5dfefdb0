#include "models/onnx/signature.hpp"

#include <wick/ops.hpp>

#include <algorithm>

#include "models/onnx/strings.hpp"

namespace wick::onnx {
namespace {

std::string described(const std::vector<ValueInfo>& inputs) {
  if (inputs.empty()) return "none";
  return listed(inputs, [](const ValueInfo& input) {
    const std::string name = input.is_sequence ? text(R"({0}.0", "{0}.1)", input.name) : input.name;
    return text(R"("{}"{} ({}))", name, input.is_sequence ? " and so on" : "", to_string(input));
  });
}

bool fits(const Shape& shape, const std::vector<Dimension>& declared) {
  return std::ranges::equal(shape, declared, [](int64_t size, const Dimension& dimension) {
    return dimension.size < 0 || dimension.size == size;
  });
}

std::string item_name(const ValueInfo& sequence, std::size_t position) {
  return text("{}.{}", sequence.name, position);
}

/// Takes the caller's tensors, and remembers which it has taken.
class InputReader {
 public:
  InputReader(const Frame& frame, const StateDict& inputs) : frame_(frame), inputs_(inputs) {}

  /// An input that is not given is nothing, or an empty sequence.
  Value read(const ValueInfo& declared, Id id) {
    if (!declared.is_sequence) {
      if (!inputs_.contains(declared.name)) return {};
      Tensor x = take(declared.name, declared);
      if (holds_strings(frame_.program, id)) check_indices(declared, x);
      return x;
    }
    std::vector<Tensor> items;
    while (inputs_.contains(item_name(declared, items.size())))
      items.push_back(take(item_name(declared, items.size()), declared));
    return items.empty() && declared.is_optional ? Value() : Value(std::move(items));
  }

  void check_all_are_taken() const {
    for (const auto& entry : inputs_) {
      if (taken_.contains(entry.first)) continue;
      fail(ErrorKind::Value, R"(the model has no input "{}": it takes {})", entry.first,
           described(frame_.program.inputs));
    }
  }

 private:
  Tensor take(const std::string& name, const ValueInfo& declared) {
    taken_.insert(name);
    const Program& program = frame_.program;
    const Tensor& x = inputs_.at(name);
    const DType dtype = declared.dtype == program.stored_dtype ? frame_.dtype : declared.dtype;
    if (!x.defined()) fail(ErrorKind::Value, R"(the input "{}" is undefined)", name);
    if (x.dtype() != dtype || (declared.shape && !fits(x.shape(), *declared.shape))) {
      fail(x.dtype() != dtype ? ErrorKind::DType : ErrorKind::Shape,
           R"(the input "{}" must be {}, not {} {})", name,
           to_string({name, dtype, declared.shape}), x.dtype(), x.shape());
    }
    if (program.sample != kAbsent && x.device() != frame_.device) {
      fail(ErrorKind::Device, R"(the input "{}" is on {}, but the model is on {})", name,
           x.device(), frame_.device);
    }
    return x;
  }

  static void check_indices(const ValueInfo& declared, const Tensor& x) {
    const int64_t count = std::ssize(declared.labels);
    if (x.numel() == 0 || (x.min().item<int64_t>() >= -1 && x.max().item<int64_t>() < count))
      return;
    fail(ErrorKind::Index,
         R"(the input "{}" must hold indices of its {} labels, or -1 for any other string)",
         declared.name, count);
  }

  const Frame& frame_;
  const StateDict& inputs_;
  std::set<std::string> taken_;
};

Tensor detached_from(const Program& program, const Tensor& output) {
  const auto shares = [&](const Tensor& x) { return x.defined() && output.is_alias_of(x); };
  const bool repeats = output.numel() > 1 && std::ranges::count(output.strides(), 0) > 0;
  const bool is_ours = std::ranges::any_of(program.slots, shares, &Slot::tensor) ||
                       std::ranges::any_of(program.defaults, shares, &Default::value);
  return repeats || is_ours ? output.clone() : output;
}

}  // namespace

std::string to_string(const ValueInfo& value) {
  const std::string type = text("{}{}{}", value.is_optional ? "optional " : "",
                                value.is_sequence ? "sequence of " : "", value.dtype);
  if (!value.shape) return type + " of any shape";
  const auto spell = [](const Dimension& dimension) {
    if (dimension.size >= 0) return std::to_string(dimension.size);
    return dimension.name.empty() ? "?" : dimension.name;
  };
  return text("{} [{}]", type, listed(*value.shape, spell));
}

void check_supported(const Program& program) {
  if (program.unsupported.empty()) return;
  fail(ErrorKind::Format, "{} needs what Wick lacks: {}", program.source,
       listed(program.unsupported, std::identity(), "; "));
}

Values checked_inputs(Frame& frame, const StateDict& inputs) {
  const Program& program = frame.program;
  InputReader reader(frame, inputs);
  Values arguments;
  for (std::size_t i = 0; i < program.inputs.size(); ++i)
    arguments.push_back(reader.read(program.inputs[i], program.graph.inputs[i]));
  for (std::size_t i = 0; i < program.defaults.size(); ++i) {
    const Default& input = program.defaults[i];
    const Value given = reader.read(program.inputs_with_defaults[i], input.id);
    if (given.tensor.defined()) frame.overridden.push_back(input.id);
    frame.set(input.id, given.tensor.defined() ? given : input.value);
  }
  reader.check_all_are_taken();
  for (const ValueInfo& input : program.inputs) {
    if (input.is_optional || input.is_sequence || inputs.contains(input.name)) continue;
    fail(ErrorKind::Value, R"(the input "{}" is missing: the model takes {})", input.name,
         described(program.inputs));
  }
  return arguments;
}

StateDict named_outputs(const Frame& frame, const Values& results) {
  StateDict outputs;
  const auto add = [&](const std::string& name, const Tensor& x) {
    if (outputs.contains(name)) fail(ErrorKind::Value, R"(two outputs are named "{}")", name);
    outputs.set(name, detached_from(frame.program, x.to(frame.device)));
  };
  for (std::size_t i = 0; i < results.size(); ++i) {
    const ValueInfo& declared = frame.program.outputs[i];
    if (const auto& items = results[i].sequence) {
      for (std::size_t j = 0; j < items->size(); ++j) add(item_name(declared, j), (*items)[j]);
    } else if (results[i].tensor.defined() || !declared.is_optional) {
      add(declared.name, results[i].as_tensor());
    }
  }
  return outputs;
}

void check_named_sizes(const Program& program, const StateDict& inputs) {
  std::map<std::string, std::pair<std::string, int64_t>> seen;
  for (const ValueInfo& input : program.inputs) {
    if (!inputs.contains(input.name)) continue;
    for (std::size_t i = 0; input.shape && i < input.shape->size(); ++i) {
      const std::string& name = (*input.shape)[i].name;
      const int64_t size = inputs.at(input.name).shape()[i];
      const auto& [first, first_size] = seen.try_emplace(name, input.name, size).first->second;
      if (name.empty() || size == first_size) continue;
      fail(ErrorKind::Shape, R"({} is {} in the input "{}", but {} in "{}")", name, first_size,
           first, size, input.name);
    }
  }
}

}  // namespace wick::onnx
