// Copies, casts and concatenation
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// The order of a tensor's dimensions in memory. `ChannelsLast` is for 4-d tensors, and
/// `ChannelsLast3d` for 5-d ones.
enum class MemoryFormat : std::uint8_t {
  Preserve = 0,
  Contiguous = 1,
  ChannelsLast = 2,
  ChannelsLast3d = 3
};

struct CloneOptions {
  MemoryFormat memory_format = MemoryFormat::Preserve;
};

struct ContiguousOptions {
  MemoryFormat memory_format = MemoryFormat::Contiguous;
};

struct ToOptions {
  /// Copies even when nothing changes.
  bool copy = false;
  /// Makes a copy between a GPU and pinned memory asynchronous. A copy to the CPU then lands in
  /// pinned memory, and is valid only once its stream has been synchronised.
  bool non_blocking = false;
  MemoryFormat memory_format = MemoryFormat::Preserve;
};

struct CopyOptions {
  /// Makes a copy between a GPU and pinned memory asynchronous.
  bool non_blocking = false;
};

struct PinOptions {
  /// The GPU that the tensor will be copied to or from. The default is CUDA device 0.
  std::optional<Device> device = {};
};

/// A copy, by default with the same stride order.
WICK_OP(clone, keep) Tensor clone(const Tensor& x, const CloneOptions& options = {});

/// `x` itself if it already has the memory format, and otherwise a copy in that format. The default
/// format is row-major.
WICK_VIEW(contiguous) Tensor contiguous(const Tensor& x, const ContiguousOptions& options = {});

/// `x` cast to `dtype`, or `x` itself if it already has that dtype.
WICK_VIEW(to_dtype) Tensor to(const Tensor& x, DType dtype, const ToOptions& options = {});

/// `x` copied to `device`, or `x` itself if it is already there.
WICK_VIEW(to) Tensor to(const Tensor& x, Device device, const ToOptions& options = {});

/// `x` on another device and as another dtype.
WICK_VIEW(to_device_dtype)
Tensor to(const Tensor& x, Device device, DType dtype, const ToOptions& options = {});

/// A copy of a CPU tensor in pinned memory, or `x` itself if it is pinned.
WICK_VIEW(pin_memory) Tensor pin_memory(const Tensor& x, const PinOptions& options = {});

/// Copies `src` into `x`, with broadcasting and dtype conversion. `src` may be on any device.
WICK_IN_PLACE(copy_)
Tensor copy_(const Tensor& x, const Tensor& src, const CopyOptions& options = {});

/// A tensor like `x`, filled with `value`, which is a number or a 0-d tensor.
WICK_OP(fill, keep) Tensor fill(const Tensor& x, const Operand& value);

/// Sets each element to a number or a 0-d tensor. A number that the dtype cannot hold is an error.
WICK_IN_PLACE(fill_) Tensor fill_(const Tensor& x, const Operand& value);

/// Sets each element to zero.
WICK_IN_PLACE(zero_) Tensor zero_(const Tensor& x);

/// Concatenates tensors along `dim`.
WICK_OP(cat, keep) Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim = 0);

/// Stacks tensors of the same shape along a new dimension.
WICK_OP(stack, keep) Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim = 0);

/// Concatenates tensors along dimension 1, or vectors end to end.
WICK_OP(hstack, keep) Tensor hstack(const std::vector<Tensor>& tensors);

/// Concatenates tensors along dimension 0, with vectors as rows.
WICK_OP(vstack, keep) Tensor vstack(const std::vector<Tensor>& tensors);

/// Concatenates tensors along dimension 2, after `atleast_3d`.
WICK_OP(dstack, keep) Tensor dstack(const std::vector<Tensor>& tensors);

/// Concatenates tensors along dimension 1, with vectors as columns.
WICK_OP(column_stack, keep) Tensor column_stack(const std::vector<Tensor>& tensors);

/// `x` with the dtype and the device of `other`.
WICK_VIEW(type_as) Tensor type_as(const Tensor& x, const Tensor& other);

}  // namespace wick
