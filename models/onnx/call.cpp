#include "models/onnx/call.hpp"

#include <algorithm>

namespace wick::onnx {

Call::Call(const Node& node, Frame& frame) : node_(node), frame_(frame) {
  const bool was_cast = frame.dtype != frame.program.stored_dtype;
  if (frame.device.is_cpu() && !was_cast) return;
  for (const Id id : node.inputs) {
    if (id == kAbsent || !frame.tensor(id).defined()) continue;
    const Tensor& x = frame.tensor(id);
    if (!x.device().is_cpu()) device_ = x.device();
    casts_ = casts_ || (was_cast && x.dtype() == frame.dtype);
  }
}

bool Call::is_graph_input(std::size_t input) const {
  return std::ranges::count(frame_.program.graph.inputs, node_.input(input)) > 0 ||
         std::ranges::count(frame_.overridden, node_.input(input)) > 0;
}

Call Call::widened() const {
  Call wide = *this;
  wide.widens_ = true;
  return wide;
}

Call Call::unrounded() const {
  Call wide = widened();
  wide.unrounded_ = true;
  return wide;
}

Tensor Call::operator[](std::size_t input) const {
  const Tensor& x = given(input);
  if (!unrounded_ || !frame_.unrounded(required(input)).defined()) return placed(x);
  return frame_.unrounded(required(input)).to(device_);
}

Tensor Call::placed(const Tensor& x) const {
  if (device_.is_cpu() && !casts_ && !widens_) return x;
  const DType dtype = placed_dtype(x);
  return x.to(device_, widens_ && is_half(dtype) ? DType::Float32 : dtype);
}

std::vector<Tensor> Call::all() const {
  std::vector<Tensor> tensors{(*this)[0]};
  for (std::size_t i = 1; i < size(); ++i) tensors.push_back((*this)[i]);
  return tensors;
}

Id Call::required(std::size_t input) const {
  if (!has(input)) fail(ErrorKind::Format, "its input {} is missing", input);
  return node_.inputs[input];
}

const Tensor& Call::given(std::size_t input) const {
  const Tensor& x = frame_.tensor(required(input));
  if (!x.defined()) fail(ErrorKind::Value, "its input {} must be a tensor", input);
  return x;
}

ElementType Call::element_type(std::size_t input) const {
  const ElementType noted = frame_.program.slots[required(input)].element_type;
  return noted != ElementType::Undefined ? noted : element_type_of(given(input).dtype());
}

Scalar Call::scalar(std::size_t input) const {
  const Tensor& x = given(input);
  if (is_floating_point(x.dtype())) return x.item<double>();
  return x.item<int64_t>();
}

Value Call::value(std::size_t input) const { return frame_.value(required(input)); }

std::vector<Tensor> Call::sequence(std::size_t input) const {
  const Value held = value(input);
  if (!held.sequence) fail(ErrorKind::Value, "its input {} must be a sequence", input);
  return *held.sequence;
}

DType Call::dtype(std::string_view name, DType otherwise) const {
  const DType named =
      has_attribute(name) ? dtype_from(attribute<int64_t>(name)).value() : otherwise;
  return casts_ && named == frame_.program.stored_dtype ? frame_.dtype : named;
}

Values Call::run(std::string_view name, Values arguments) const {
  return frame_.run(*attribute<std::shared_ptr<Graph>>(name), std::move(arguments));
}

void Call::fail_attribute(std::string_view name) const {
  fail(ErrorKind::Format, "its attribute {} {}", name,
       has_attribute(name) ? "has the wrong type" : "is missing");
}

}  // namespace wick::onnx
