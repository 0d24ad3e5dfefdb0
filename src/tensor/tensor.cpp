#include <wick/tensor.hpp>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "tensor/impl.hpp"

namespace wick {

namespace detail {

TensorImpl::TensorImpl(Ref<Storage> storage, DType dtype, Layout layout)
    : storage(std::move(storage)),
      layout(std::move(layout)),
      numel(this->layout.shape.numel()),
      dtype(dtype) {
  const Shape& shape = this->layout.shape;
  if (shape.size() > kMaxRank) {
    fail(ErrorKind::Shape, "a tensor can have {} dimensions at most, not {}", kMaxRank,
         shape.size());
  }
  int64_t step = 1;
  for (auto dim = shape.size(); numel > 0 && dim-- > 0; step *= shape[dim]) {
    contiguous = contiguous && (shape[dim] == 1 || this->layout.strides[dim] == step);
  }
}

void destroy(TensorImpl* impl) { delete impl; }

}  // namespace detail

namespace {

int64_t existing_dim(const Tensor& tensor, int64_t dim) {
  if (tensor.dim() == 0) fail(ErrorKind::Index, "a 0-d tensor has no dimension {}", dim);
  return wrap_dim(dim, tensor.dim());
}

std::byte* first_element(const Tensor& tensor, DType dtype) {
  if (dtype != tensor.dtype())
    fail(ErrorKind::DType, "the tensor is {}, not {}", tensor.dtype(), dtype);
  return impl(tensor).storage->data + tensor.storage_offset() * element_size(dtype);
}

/// Puts an accessor's name on its errors. An `Op` would do that too, but would clutter profiles.
Override<const char*> accessor(const char* name) {
  const char*& op = thread_state().op;
  return {op, op != nullptr ? op : name};
}

}  // namespace

void fail_undefined() { fail(ErrorKind::Value, "a tensor is undefined"); }

void Tensor::retain() const noexcept { impl_->add_ref(); }

void Tensor::release() noexcept {
  if (impl_->drop_ref()) destroy(impl_);
}

bool Tensor::is_alias_of(const Tensor& other) const {
  return impl(*this).storage.get() == impl(other).storage.get();
}

DType Tensor::dtype() const { return impl(*this).dtype; }
Device Tensor::device() const { return impl(*this).storage->device; }
const Shape& Tensor::shape() const& { return impl(*this).layout.shape; }
const Shape& Tensor::strides() const& { return impl(*this).layout.strides; }
int64_t Tensor::storage_offset() const { return impl(*this).layout.offset; }
int64_t Tensor::dim() const { return std::ssize(shape()); }
int64_t Tensor::numel() const { return impl(*this).numel; }
int64_t Tensor::nbytes() const { return checked_mul(numel(), element_size(dtype())); }
bool Tensor::is_contiguous() const { return impl(*this).contiguous; }
bool Tensor::is_read_only() const { return impl(*this).storage->read_only; }
bool Tensor::is_pinned() const { return impl(*this).storage->pinned_for != DeviceType::CPU; }

int64_t Tensor::size(int64_t dim) const {
  const auto name = accessor("size");
  return shape()[existing_dim(*this, dim)];
}

int64_t Tensor::stride(int64_t dim) const {
  const auto name = accessor("stride");
  return strides()[existing_dim(*this, dim)];
}

void Tensor::check_contiguous(const char* name, const char* strided_name) const {
  const auto label = accessor(name);
  if (is_contiguous()) return;
  fail(ErrorKind::Value,
       "the tensor is not contiguous: {} has the strides {}. Keep the result of contiguous(), or "
       "use {} and follow the strides",
       shape(), strides(), strided_name);
}

const void* Tensor::readable_data(DType dtype) const {
  const auto name = accessor("const_data_ptr");
  return first_element(*this, dtype);
}

void* Tensor::writable_data(DType dtype) const {
  const auto name = accessor("data_ptr");
  if (is_read_only()) fail(ErrorKind::Value, "the tensor is read-only: use const_data_ptr");
  std::byte* data = first_element(*this, dtype);
  impl_->storage->shared = true;
  ++impl_->storage->log.writes;
  return data;
}

}  // namespace wick
