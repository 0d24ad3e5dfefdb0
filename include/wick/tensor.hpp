#pragma once

#include <wick/api.hpp>
#include <wick/arguments.hpp>
#include <wick/device.hpp>
#include <wick/dtype.hpp>
#include <wick/error.hpp>
#include <wick/generated/op_types.hpp>
#include <wick/hook.hpp>
#include <wick/like_options.hpp>
#include <wick/scalar.hpp>
#include <wick/shape.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace wick {

namespace detail {
struct TensorImpl;
struct TensorAccess;
}  // namespace detail

struct BackwardOptions {
  /// Keeps the graph's saved tensors for another backward pass. The default is the value of
  /// `create_graph`.
  std::optional<bool> retain_graph = {};
  /// Records the backward pass itself, so that higher-order gradients can be computed.
  bool create_graph = false;
};

/// A handle to an n-dimensional array. Copies of the handle refer to the same tensor, and `const`
/// applies to the handle, not the elements. Each op whose first parameter is a tensor is also a
/// method.
class WICK_API Tensor {
 public:
  /// An undefined tensor. It means "none" where a tensor is optional, and is an error elsewhere.
  constexpr Tensor() noexcept : impl_(nullptr) {}
  Tensor(const Tensor& other) noexcept : impl_(other.impl_) {
    if (impl_ != nullptr) retain();
  }
  Tensor(Tensor&& other) noexcept : impl_(std::exchange(other.impl_, nullptr)) {}
  ~Tensor() {
    if (impl_ != nullptr) release();
  }

  /// Rebinds a named handle. `x[0] = y` does not compile: write `x[0].copy_(y)`.
  Tensor& operator=(Tensor other) & noexcept {
    std::swap(impl_, other.impl_);
    return *this;
  }

  [[nodiscard]] bool defined() const noexcept { return impl_ != nullptr; }
  /// Whether both handles refer to the same tensor, like Python's `is`.
  [[nodiscard]] bool is_same(const Tensor& other) const noexcept { return impl_ == other.impl_; }
  /// Whether both tensors are views of the same storage.
  [[nodiscard]] bool is_alias_of(const Tensor& other) const;

  [[nodiscard]] DType dtype() const;
  [[nodiscard]] Device device() const;
  [[nodiscard]] const Shape& shape() const&;
  [[nodiscard]] Shape shape() const&& { return shape(); }
  /// The strides, in elements.
  [[nodiscard]] const Shape& strides() const&;
  [[nodiscard]] Shape strides() const&& { return strides(); }
  [[nodiscard]] std::int64_t storage_offset() const;
  [[nodiscard]] std::int64_t dim() const;
  [[nodiscard]] std::int64_t size(std::int64_t dim) const;
  [[nodiscard]] std::int64_t stride(std::int64_t dim) const;
  [[nodiscard]] std::int64_t numel() const;
  [[nodiscard]] std::int64_t nbytes() const;
  [[nodiscard]] bool is_contiguous() const;
  [[nodiscard]] bool is_read_only() const;
  /// Whether the tensor is in pinned (page-locked) CPU memory, which a GPU can copy asynchronously.
  [[nodiscard]] bool is_pinned() const;

  /// A view of one position along the first dimension.
  [[nodiscard]] Tensor operator[](std::int64_t position) const;

  /// Returns the only element, converted to `T`. Here and in `copy_to` and `to_vector`, a value
  /// outside the range of `T` is an error. To wrap it around instead, cast with `to` first.
  template <Element T>
  [[nodiscard]] T item() const {
    T value{};
    read_item(&value, dtype_of<T>());
    return value;
  }

  /// Copies all elements to `values` in row-major order, converted to `T`. `values` must have
  /// exactly `numel()` elements.
  template <Element T, std::size_t Extent>
  void copy_to(std::span<T, Extent> values) const {
    read(values.data(), dtype_of<T>(), std::ssize(values));
  }

  /// Returns all elements in row-major order, converted to `T`.
  template <Element T>
  [[nodiscard]] std::vector<T> to_vector() const {
    if constexpr (std::same_as<T, bool>) {
      const std::vector<std::uint8_t> bytes = to(DType::Bool).to_vector<std::uint8_t>();
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> values(static_cast<std::size_t>(numel()));
      copy_to(std::span(values));
      return values;
    }
  }

  /// Returns a read-only pointer to the elements, in row-major order. `T` must match the dtype, and
  /// the tensor must be contiguous. On a GPU it is a device pointer, which only a kernel can read.
  template <Element T>
  [[nodiscard]] const T* const_data_ptr() const {
    check_contiguous("const_data_ptr", "const_strided_data_ptr");
    return const_strided_data_ptr<T>();
  }

  /// Like `const_data_ptr`, but writable. From then on, the CPU never caches packed copies of
  /// weights in this storage. The call itself increments the version counter that autograd checks,
  /// so get the pointer again for each write.
  template <Element T>
  [[nodiscard]] T* data_ptr() const {
    check_contiguous("data_ptr", "strided_data_ptr");
    return strided_data_ptr<T>();
  }

  /// The two strided forms accept any layout, and return a pointer to the first element. Use
  /// `strides` to reach the others.
  template <Element T>
  [[nodiscard]] const T* const_strided_data_ptr() const {
    return static_cast<const T*>(readable_data(dtype_of<T>()));
  }
  template <Element T>
  [[nodiscard]] T* strided_data_ptr() const {
    return static_cast<T*>(writable_data(dtype_of<T>()));
  }

  [[nodiscard]] bool requires_grad() const;
  /// Whether the tensor is a leaf of the autograd graph, meaning that no recorded op produced it.
  [[nodiscard]] bool is_leaf() const;
  /// Sets whether autograd computes a gradient for this leaf tensor.
  Tensor requires_grad_(bool requires_grad = true) const;
  /// Detaches the tensor from the autograd graph, in place. It cannot be used on a view.
  Tensor detach_() const;

  /// Returns the gradient that `backward` has accumulated so far, or an undefined tensor.
  [[nodiscard]] Tensor grad() const;
  /// Replaces the accumulated gradient. An undefined tensor clears it.
  void set_grad(const OptionalTensor& gradient) const;
  /// Makes `backward` populate `grad` even though this tensor is not a leaf.
  void retain_grad() const;
  /// Calls `hook` each time this tensor's gradient is computed. If the hook returns a defined
  /// tensor, that replaces the gradient.
  HookHandle register_hook(std::function<Tensor(const Tensor&)> hook) const;

  /// Computes the gradient of this tensor with respect to each leaf, and accumulates it in the
  /// leaf's `grad`. `gradient` may be undefined if this tensor has one element. After a failure,
  /// optimizers refuse to step those leaves until a retry succeeds or their gradients are cleared.
  void backward(const OptionalTensor& gradient = {}, const BackwardOptions& options = {}) const;

  /// These are libtorch's spellings.
  [[nodiscard]] Shape sizes() const { return shape(); }
  [[nodiscard]] DType scalar_type() const { return dtype(); }
  [[nodiscard]] LikeOptions options() const { return {dtype(), device()}; }
  [[nodiscard]] bool is_cuda() const { return device().is_cuda(); }
  [[nodiscard]] Tensor cpu() const;
  [[nodiscard]] Tensor cuda() const;
  [[nodiscard]] Tensor clamp(const Operand& min) const;
  [[nodiscard]] Tensor clamp(std::nullopt_t min, const Operand& max) const;
  [[nodiscard]] Tensor tril(std::int64_t diagonal) const;
  [[nodiscard]] Tensor triu(std::int64_t diagonal) const;
  [[nodiscard]] Tensor diag(std::int64_t diagonal) const;
  Tensor clamp_(const Operand& min) const;
  Tensor clamp_(std::nullopt_t min, const Operand& max) const;
  Tensor tril_(std::int64_t diagonal) const;
  Tensor triu_(std::int64_t diagonal) const;

#include <wick/generated/tensor_methods.inc>

 private:
  friend struct detail::TensorAccess;

  void retain() const noexcept;
  void release() noexcept;
  void read(void* values, DType dtype, std::int64_t count) const;
  void read_item(void* value, DType dtype) const;
  void check_contiguous(const char* name, const char* strided_name) const;
  [[nodiscard]] const void* readable_data(DType dtype) const;
  [[nodiscard]] void* writable_data(DType dtype) const;

  // A default member initialiser here would break the default arguments above in GCC.
  detail::TensorImpl* impl_;  // NOLINT(modernize-use-default-member-init)
};

/// The tensor as PyTorch prints it. Over 1,000 elements, only the edges are shown.
[[nodiscard]] WICK_API std::string to_string(const Tensor& tensor);
WICK_API std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace wick
