#include "models/onnx/signature.hpp"

#include <algorithm>

namespace wick::onnx {
namespace {

std::string described(const std::vector<ValueInfo>& inputs) {
  if (inputs.empty()) return "none";
  return listed(inputs, [](const ValueInfo& input) {
    return text(R"("{}" ({}))", input.name, to_string(input));
  });
}

bool fits(const Shape& shape, const std::vector<Dimension>& declared) {
  return std::ranges::equal(shape, declared, [](int64_t size, const Dimension& dimension) {
    return dimension.size < 0 || dimension.size == size;
  });
}

void check_input(const Frame& frame, const ValueInfo& declared, const Tensor& x) {
  const DType dtype = declared.dtype == frame.program.stored_dtype ? frame.dtype : declared.dtype;
  if (!x.defined()) fail(ErrorKind::Value, R"(the input "{}" is undefined)", declared.name);
  if (x.dtype() != dtype || (declared.shape && !fits(x.shape(), *declared.shape))) {
    fail(x.dtype() != dtype ? ErrorKind::DType : ErrorKind::Shape,
         R"(the input "{}" must be {}, not {} {})", declared.name,
         to_string({declared.name, dtype, declared.shape}), x.dtype(), x.shape());
  }
  if (frame.program.sample != kAbsent && x.device() != frame.device) {
    fail(ErrorKind::Device, R"(the input "{}" is on {}, but the model is on {})", declared.name,
         x.device(), frame.device);
  }
}

}  // namespace

std::string to_string(const ValueInfo& value) {
  if (!value.shape) return text("{} of any shape", value.dtype);
  const auto spell = [](const Dimension& dimension) {
    if (dimension.size >= 0) return std::to_string(dimension.size);
    return dimension.name.empty() ? "?" : dimension.name;
  };
  return text("{} [{}]", value.dtype, listed(*value.shape, spell));
}

void check_supported(const Program& program) {
  if (program.unsupported.empty()) return;
  fail(ErrorKind::Format, "{} needs what Wick lacks: {}", program.source,
       listed(program.unsupported, std::identity(), "; "));
}

Values checked_inputs(const Frame& frame, const StateDict& inputs) {
  const std::vector<ValueInfo>& declared = frame.program.inputs;
  for (const auto& entry : inputs) {
    if (std::ranges::count(declared, entry.first, &ValueInfo::name) > 0) continue;
    fail(ErrorKind::Value, R"(the model has no input "{}": it takes {})", entry.first,
         described(declared));
  }
  Values arguments;
  for (const ValueInfo& input : declared) {
    if (!inputs.contains(input.name)) {
      fail(ErrorKind::Value, R"(the input "{}" is missing: the model takes {})", input.name,
           described(declared));
    }
    arguments.emplace_back(inputs.at(input.name));
    check_input(frame, input, arguments.back().tensor);
  }
  return arguments;
}

void check_named_sizes(const Program& program, const StateDict& inputs) {
  std::map<std::string, std::pair<std::string, int64_t>> seen;
  for (const ValueInfo& input : program.inputs) {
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
