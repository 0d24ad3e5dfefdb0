#include "capi/dlpack.hpp"

#include <wick/ops.hpp>
#include <wick/stream.hpp>

#include "base/dtypes.hpp"
#include "capi/handles.hpp"
#include "capi/scopes.hpp"
#include "tensor/make.hpp"

namespace wick::capi {
namespace {

using dlpack::TypeCode;

TypeCode type_code(DType dtype) {
  if (is_unsigned(dtype)) return TypeCode::UInt;
  if (dtype == DType::BFloat16) return TypeCode::BFloat;
  constexpr std::array kByCategory{TypeCode::Bool, TypeCode::Int, TypeCode::Float,
                                   TypeCode::Complex};
  return kByCategory[static_cast<std::size_t>(category(dtype))];
}

DType dtype_in(const dlpack::Array& array) {
  for (int code = 0; code <= WICK_UINT64; ++code) {
    if (!is_dtype_code(code)) continue;
    const DType dtype = dtype_from(code);
    if (type_code(dtype) == array.code && 8 * element_size(dtype) == array.bits && array.lanes == 1)
      return dtype;
  }
  fail(ErrorKind::DType, "Wick has no dtype for DLPack's code {} with {} bits and {} lanes",
       static_cast<int>(array.code), array.bits, array.lanes);
}

/// DLPack's code for each type of device.
constexpr std::array kDeviceCodes{dlpack::kCpu, dlpack::kCuda, dlpack::kExtension};

Device device_in(const dlpack::Array& array) {
  if (array.device_type == dlpack::kCuda) return Device::cuda(array.device_id);
  if (array.device_type == dlpack::kExtension) return Device::sim(array.device_id);
  if (array.device_type != dlpack::kCpu)
    fail(ErrorKind::Device, "DLPack's device type {} is not available", array.device_type);
  return Device::cpu();
}

template <class Managed>
Managed* export_as(const Tensor& x) {
  struct Export {
    Managed managed{};
    Tensor tensor;
    Layout layout;
  };
  void* data = detail::TensorAccess::data(x, false);
  if (!x.device().is_cpu()) Stream::current(x.device()).synchronize();
  // From now on the consumer can write to the storage without incrementing its version counter.
  impl(x).storage->shared = true;
  auto* held = new Export{{}, detach(x), impl(x).layout};
  const auto bits = static_cast<std::uint8_t>(8 * element_size(x.dtype()));
  held->managed.array = {data,
                         kDeviceCodes[static_cast<int>(x.device().type())],
                         x.device().index(),
                         static_cast<std::int32_t>(x.dim()),
                         type_code(x.dtype()),
                         bits,
                         1,
                         held->layout.shape.data(),
                         held->layout.strides.data(),
                         0};
  held->managed.context = held;
  held->managed.deleter = [](Managed* self) {
    const std::unique_ptr<Export> returned(static_cast<Export*>(self->context));
    // The consumer may let go while its kernels are still queued, on a stream of its own.
    if (const Device device = returned->tensor.device(); !device.is_cpu())
      accelerator_of(device).drain(device.index());
  };
  return &held->managed;
}

/// Takes ownership of a producer's struct immediately, so that every failure calls its deleter.
template <class Managed>
std::shared_ptr<Managed> take(void* managed) {
  return {&required(static_cast<Managed*>(managed), "the DLPack struct"), [](Managed* self) {
            if (self->deleter != nullptr) self->deleter(self);
          }};
}

wick_tensor import_array(const dlpack::Array& array, std::shared_ptr<void> owner, bool read_only) {
  const Device device = device_in(array);
  const Shape shape = checked_list(array.shape, array.rank);
  Shape strides = array.strides != nullptr ? Shape(checked_list(array.strides, array.rank))
                                           : contiguous_strides(shape);
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] <= 1) strides[dim] = std::max<int64_t>(strides[dim], 0);
  }
  void* data =
      array.data != nullptr ? static_cast<std::byte*>(array.data) + array.byte_offset : nullptr;
  // The producer may reuse the memory once its deleter runs, so pending GPU work must finish first.
  const auto give_back = [device, owner = std::move(owner)] {
    if (!device.is_cpu()) accelerator_of(device).drain(device.index());
  };
  return new_tensor(wrap_external({data, give_back, read_only, true, device}, dtype_in(array),
                                  {shape, std::move(strides)}));
}

}  // namespace
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_to_dlpack(wick_tensor tensor, void** managed) {
  return guard("to_dlpack", managed, [&] {
    const Tensor x = tensor_at(tensor);
    auto* exported = export_as<dlpack::Versioned>(x);
    exported->major = 1;
    exported->flags = x.is_read_only() ? dlpack::kReadOnly : 0;
    return exported;
  });
}

wick_error* wick_to_dlpack_legacy(wick_tensor tensor, void** managed) {
  return guard("to_dlpack_legacy", managed, [&] {
    const Tensor x = tensor_at(tensor);
    if (x.is_read_only())
      fail(ErrorKind::Value,
           "the legacy form cannot say that the tensor is read-only: clone it first");
    return export_as<dlpack::Legacy>(x);
  });
}

wick_error* wick_from_dlpack(void* managed, wick_tensor* result) {
  return guard("from_dlpack", [&] {
    const auto owner = take<dlpack::Versioned>(managed);
    if (owner->major != 1)
      fail(ErrorKind::Format, "DLPack {}.{} is not supported: Wick reads 1.x", owner->major,
           owner->minor);
    wick_tensor& place = required(result, "the output");
    place = import_array(owner->array, owner, (owner->flags & dlpack::kReadOnly) != 0);
  });
}

wick_error* wick_from_dlpack_legacy(void* managed, wick_tensor* result) {
  return guard("from_dlpack_legacy", [&] {
    const auto owner = take<dlpack::Legacy>(managed);
    wick_tensor& place = required(result, "the output");
    place = import_array(owner->array, owner, false);
  });
}
