// What a `Tensor` handle points to.
#pragma once

#include <wick/tensor.hpp>

#include <initializer_list>
#include <memory>
#include <span>

#include "base/ref.hpp"
#include "tensor/storage.hpp"

namespace wick {

/// The base of autograd's per-tensor data, which this layer cannot name.
struct Attachment : detail::Pinned {
  virtual ~Attachment() = default;
};

/// Where a tensor's elements lie in its storage.
struct Layout {
  Shape shape;
  Shape strides;
  int64_t offset = 0;
};

namespace detail {

struct TensorImpl final : RefCounted, SmallObject<TensorImpl> {
  TensorImpl(Ref<Storage> storage, DType dtype, Layout layout);

  Ref<Storage> storage;
  Layout layout;
  int64_t numel;
  DType dtype;
  bool contiguous = true;

  bool requires_grad = false;
  /// Set on a view whose in-place changes autograd cannot track, such as one made under `NoGrad`.
  bool untracked = false;
  /// On a base, the number of in-place ops that have replaced its history. On a view, the base's
  /// count when the view's own history was last updated.
  std::uint32_t rewrites = 0;
  /// The tensor that this is a view of, which is never a view itself.
  Ref<TensorImpl> base;
  std::unique_ptr<Attachment> history;
};

void destroy(TensorImpl* impl);

struct TensorAccess {
  static TensorImpl* get(const Tensor& tensor) { return tensor.impl_; }
  static void* data(const Tensor& tensor, bool for_writing) {
    return for_writing ? tensor.writable_data(tensor.dtype())
                       : const_cast<void*>(tensor.readable_data(tensor.dtype()));
  }
  static void check_contiguous(const Tensor& tensor, const char* name, const char* strided_name) {
    tensor.check_contiguous(name, strided_name);
  }
  static void read(const Tensor& tensor, void* values, DType dtype, int64_t count) {
    tensor.read(values, dtype, count);
  }
  static Tensor wrap(Ref<TensorImpl> impl) {
    Tensor tensor;
    tensor.impl_ = impl.release();
    return tensor;
  }
};

}  // namespace detail

using detail::TensorImpl;

[[noreturn]] void fail_undefined();

inline TensorImpl& impl(const Tensor& tensor) {
  TensorImpl* found = detail::TensorAccess::get(tensor);
  if (found == nullptr) fail_undefined();
  return *found;
}

inline Tensor handle_of(TensorImpl& tensor) {
  return detail::TensorAccess::wrap(Ref<TensorImpl>::share(&tensor));
}

/// Lets a braced list name tensors, temporaries included, with no reference counting.
class TensorRef {
 public:
  TensorRef(const Tensor& tensor) : tensor_(&tensor) {}
  operator const Tensor&() const { return *tensor_; }
  const Tensor* operator->() const { return tensor_; }

 private:
  const Tensor* tensor_;
};

using Tensors = std::initializer_list<TensorRef>;

/// The stand-in for an optional tensor that is left out.
inline constinit const Tensor kNoTensor;

}  // namespace wick
