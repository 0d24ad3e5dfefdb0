#pragma once

#include <wick/api.hpp>
#include <wick/arguments.hpp>
#include <wick/device.hpp>
#include <wick/dtype.hpp>
#include <wick/error.hpp>
#include <wick/generated/op_types.hpp>
#include <wick/hook.hpp>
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
  /// Keeps what the graph saved, for another pass. The default is the value of `create_graph`.
  std::optional<bool> retain_graph = {};
  /// Records the pass itself, so that the gradients can be differentiated.
  bool create_graph = false;
};

/// A handle to an n-dimensional array. Copies of the handle name the same tensor, and `const`
/// guards the handle, not the elements. Each op whose first parameter is a tensor is also a method.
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
  /// Whether both handles name the same tensor, as Python's `is`.
  [[nodiscard]] bool is_same(const Tensor& other) const noexcept { return impl_ == other.impl_; }
  /// Whether both tensors are views of the same storage.
  [[nodiscard]] bool is_alias_of(const Tensor& other) const;

  [[nodiscard]] DType dtype() const;
  [[nodiscard]] Device device() const;
  [[nodiscard]] const Shape& shape() const&;
  [[nodiscard]] Shape shape() const&& { return shape(); }
  /// In elements.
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
  /// Whether it is on the CPU, in memory that a GPU can copy while the host goes on.
  [[nodiscard]] bool is_pinned() const;

  /// A view of one position along the first dimension.
  [[nodiscard]] Tensor operator[](std::int64_t position) const;

  /// The only element, converted to `T`. Here and in the next two, a value beyond the range of `T`
  /// is an error. To wrap it around, cast with `to` first.
  template <Element T>
  [[nodiscard]] T item() const {
    T value{};
    read_item(&value, dtype_of<T>());
    return value;
  }

  /// Writes all elements to `values` in logical order, converted to `T`. The counts must agree.
  template <Element T, std::size_t Extent>
  void copy_to(std::span<T, Extent> values) const {
    read(values.data(), dtype_of<T>(), std::ssize(values));
  }

  /// All elements in logical order, converted to `T`.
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

  /// The elements in row-major order, for reading. `T` must match the dtype, and the tensor must be
  /// contiguous. On a GPU it is an address there, which only a kernel can read.
  template <Element T>
  [[nodiscard]] const T* const_data_ptr() const {
    check_contiguous("const_data_ptr", "const_strided_data_ptr");
    return const_strided_data_ptr<T>();
  }

  /// The same, for writing. Weights in this storage are never kept packed from now on, and autograd
  /// counts this call as the write, so take the pointer again for each write.
  template <Element T>
  [[nodiscard]] T* data_ptr() const {
    check_contiguous("data_ptr", "strided_data_ptr");
    return strided_data_ptr<T>();
  }

  /// These two give the first element of a tensor of any layout. Follow `strides` from there.
  template <Element T>
  [[nodiscard]] const T* const_strided_data_ptr() const {
    return static_cast<const T*>(readable_data(dtype_of<T>()));
  }
  template <Element T>
  [[nodiscard]] T* strided_data_ptr() const {
    return static_cast<T*>(writable_data(dtype_of<T>()));
  }

  [[nodiscard]] bool requires_grad() const;
  /// Whether no recorded op made this tensor.
  [[nodiscard]] bool is_leaf() const;
  /// Starts or stops the tracking of a leaf.
  Tensor requires_grad_(bool requires_grad = true) const;
  /// Cuts the tensor from the graph that made it. Not for views.
  Tensor detach_() const;

  /// What `backward` has accumulated so far, or an undefined tensor.
  [[nodiscard]] Tensor grad() const;
  /// Replaces the accumulated gradient. An undefined tensor clears it.
  void set_grad(const OptionalTensor& gradient) const;
  /// Makes `backward` fill in `grad` although this is no leaf.
  void retain_grad() const;
  /// Calls `hook` with each gradient of this tensor. A defined result replaces the gradient.
  HookHandle register_hook(std::function<Tensor(const Tensor&)> hook) const;

  /// Adds this tensor's gradient to the `grad` of each leaf that it came from. `gradient` may be
  /// undefined if there is one element. After a failure, no optimizer steps on those leaves until a
  /// retry succeeds or their gradients are cleared.
  void backward(const OptionalTensor& gradient = {}, const BackwardOptions& options = {}) const;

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

  // GCC cannot use an initialiser here in the default arguments above.
  detail::TensorImpl* impl_;  // NOLINT(modernize-use-default-member-init)
};

/// The tensor as PyTorch prints it. Over 1,000 elements, only the edges are shown.
[[nodiscard]] WICK_API std::string to_string(const Tensor& tensor);
WICK_API std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace wick
