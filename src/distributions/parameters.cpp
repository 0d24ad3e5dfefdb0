#include "distributions/parameters.hpp"

namespace wick::distributions {
namespace {

/// A tensor on a GPU decides the device, since a 0-d tensor on the CPU can follow it there.
Device device_of(std::initializer_list<Parameter> parameters) {
  std::optional<Device> device;
  for (const Parameter& parameter : parameters) {
    const Tensor* x = parameter.value.tensor();
    if (x != nullptr && (!device || device->is_cpu())) device = x->device();
  }
  return device.value_or(thread_state().default_device);
}

/// Numbers and integers take the dtype of the floating tensors, or else float32.
DType dtype_of(std::initializer_list<Parameter> parameters) {
  std::optional<DType> dtype;
  for (const Parameter& parameter : parameters) {
    const Tensor* x = parameter.value.tensor();
    if (x != nullptr && !x->defined()) fail(ErrorKind::Value, "{} is undefined", parameter.name);
    if (is_complex(x != nullptr ? x->dtype() : parameter.value.scalar().dtype()))
      fail(ErrorKind::DType, "{} cannot be complex", parameter.name);
    if (x != nullptr && is_floating_point(x->dtype()))
      dtype = promote_types(dtype.value_or(x->dtype()), x->dtype());
  }
  return dtype.value_or(DType::Float32);
}

}  // namespace

void convert_parameters(std::initializer_list<Parameter> parameters) {
  const DType dtype = dtype_of(parameters);
  const Device device = device_of(parameters);
  for (const auto& [name, value, target] : parameters) {
    const Tensor* x = value.tensor();
    if (x != nullptr && x->device() != device && !(x->dim() == 0 && x->device().is_cpu())) {
      fail(ErrorKind::Device, "{} is on {}, but another parameter is on {}", name, x->device(),
           device);
    }
    target = x != nullptr ? to(*x, device, dtype) : full({}, value.scalar(), {dtype, device});
  }
}

void broadcast_parameters(std::initializer_list<Parameter> parameters) {
  convert_parameters(parameters);
  Shape shape;
  for (const Parameter& parameter : parameters) {
    const Shape& own = parameter.target.shape();
    if (!can_broadcast(shape, own)) {
      fail(ErrorKind::Shape, "{} is {}, which does not broadcast with the other parameters' {}",
           parameter.name, own, shape);
    }
    shape = broadcast_shapes(shape, own);
  }
  for (const Parameter& parameter : parameters)
    parameter.target = expanded(parameter.target, shape);
}

void check_vectors(const Tensor& x, const char* name) {
  if (x.dim() == 0 || x.size(-1) == 0)
    fail(ErrorKind::Shape, "{} must be [..., n] with n at least 1, not {}", name, x.shape());
}

bool can_broadcast(const Shape& a, const Shape& b) {
  for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const int64_t first = a[a.size() - back];
    const int64_t second = b[b.size() - back];
    if (first != second && first != 1 && second != 1) return false;
  }
  return true;
}

Shape followed_by(Shape front, const Shape& back) {
  for (const int64_t size : back) front.push_back(size);
  return front;
}

}  // namespace wick::distributions
