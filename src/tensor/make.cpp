#include "tensor/make.hpp"

#include <algorithm>

#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "tensor/layout.hpp"

namespace wick {
namespace {

Tensor make(Ref<Storage> storage, DType dtype, Layout layout) {
  return detail::TensorAccess::wrap(
      make_ref<TensorImpl>(std::move(storage), dtype, std::move(layout)));
}

int64_t bytes_for(const Shape& shape, int64_t elements, DType dtype) {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(elements, element_size(dtype), &bytes)) {
    fail(ErrorKind::Value, "the size in bytes of {} {} overflows 64 bits", dtype, shape);
  }
  return bytes;
}

Ref<Storage> new_storage(int64_t bytes, Device device) {
  auto storage = make_ref<Storage>(bytes, device);
  if (Recorder* recorder = thread_state().recorder) recorder->allocated(bytes, device);
  return storage;
}

}  // namespace

int64_t checked_bytes(const Shape& shape, const Shape& strides, DType dtype) {
  if (strides.size() != shape.size() ||
      std::ranges::any_of(strides, [](int64_t s) { return s < 0; })) {
    fail(ErrorKind::Shape,
         "{} are no strides for {}: each size needs one, and none may be negative", strides, shape);
  }
  return bytes_for(shape, shape.numel() == 0 ? 0 : extent(shape, strides), dtype);
}

Tensor allocate(const Shape& shape, DType dtype, Device device) {
  auto storage = new_storage(bytes_for(shape, shape.numel(), dtype), device);
  return make(std::move(storage), dtype, {shape, contiguous_strides(shape)});
}

Tensor allocate(const Shape& shape, Shape strides, DType dtype, Device device) {
  auto storage = new_storage(checked_bytes(shape, strides, dtype), device);
  return make(std::move(storage), dtype, {shape, std::move(strides)});
}

[[gnu::flatten]] Tensor allocate_like(const Tensor& x, DType dtype) {
  // A contiguous tensor's strides have been checked already, and a small op would feel the repeat.
  if (const TensorImpl& model = impl(x); model.contiguous && model.numel > 0) {
    const Layout& layout = model.layout;
    auto storage = new_storage(bytes_for(layout.shape, model.numel, dtype), model.storage->device);
    return detail::TensorAccess::wrap(
        make_ref<TensorImpl>(std::move(storage), dtype, Layout{layout.shape, layout.strides}));
  }
  return allocate(x.shape(), result_strides(x.shape(), {x}), dtype, x.device());
}

Tensor allocate_pinned_like(const Tensor& x, DType dtype, Device gpu) {
  kernel::Accelerator& accelerator = accelerator_of(gpu);
  const std::shared_ptr<void> pinned(
      accelerator.allocate_pinned(bytes_for(x.shape(), x.numel(), dtype)),
      [&accelerator](void* memory) { accelerator.release_pinned(memory); });
  // It is marked as shared, because an asynchronous copy writes to it after its call has returned.
  return wrap_external({pinned.get(), [pinned] {}, false, true, Device::cpu(), gpu.type()}, dtype,
                       {x.shape(), result_strides(x.shape(), {x})});
}

Tensor scalar_tensor(const Scalar& number, DType dtype) {
  Tensor tensor = allocate({}, dtype, Device::cpu());
  store_scalar(impl(tensor).storage->data, dtype, number);
  return tensor;
}

Tensor wrap_external(ExternalMemory memory, DType dtype, Layout layout) {
  const int64_t bytes = checked_bytes(layout.shape, layout.strides, dtype);
  if (memory.data == nullptr && bytes > 0)
    fail(ErrorKind::Value, "the data of {} is null", layout.shape);
  const int64_t alignment = element_size(real_dtype(dtype));
  if (reinterpret_cast<std::intptr_t>(memory.data) % alignment != 0) {
    fail(ErrorKind::Value, "{} data must be aligned to {} bytes", dtype, alignment);
  }
  // The storage comes last, because from then on a failure would run the deleter.
  Tensor tensor = make({}, dtype, std::move(layout));
  impl(tensor).storage = make_ref<Storage>(bytes, std::move(memory));
  return tensor;
}

Tensor alias(const Tensor& x, Layout layout) {
  return make(impl(x).storage, x.dtype(), std::move(layout));
}

Tensor alias(const Tensor& x, Layout layout, DType dtype) {
  return make(impl(x).storage, dtype, std::move(layout));
}

Tensor alias(const Tensor& x) { return alias(x, impl(x).layout); }

Tensor real_run(const Tensor& x) {
  const int64_t parts = is_complex(x.dtype()) ? 2 : 1;
  return make(impl(x).storage, real_dtype(x.dtype()),
              {{parts * x.numel()}, {1}, parts * x.storage_offset()});
}

}  // namespace wick
