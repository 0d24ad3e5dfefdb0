// Copies and joins
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// An order of strides. The channels-last ones are for 4 and for 5 dimensions.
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
  /// Does not wait for a copy between a GPU and pinned memory. A copy to the CPU is then pinned,
  /// and unset until its stream has been waited for.
  bool non_blocking = false;
  MemoryFormat memory_format = MemoryFormat::Preserve;
};

struct CopyOptions {
  /// Does not wait for a copy between a GPU and pinned memory.
  bool non_blocking = false;
};

struct PinOptions {
  /// The GPU that will copy it. The default is CUDA's first.
  std::optional<Device> device = {};
};

/// A copy, by default with the same stride order.
WICK_OP(clone, keep) Tensor clone(const Tensor& x, const CloneOptions& options = {});

/// `x` if it has the memory format, by default row-major, and otherwise a copy that does.
WICK_VIEW(contiguous) Tensor contiguous(const Tensor& x, const ContiguousOptions& options = {});

/// `x` as another dtype, or `x` itself if it has that one.
WICK_VIEW(to_dtype) Tensor to(const Tensor& x, DType dtype, const ToOptions& options = {});

/// `x` on another device, or `x` itself if it is there.
WICK_VIEW(to) Tensor to(const Tensor& x, Device device, const ToOptions& options = {});

/// `x` on another device and as another dtype.
WICK_VIEW(to_device_dtype)
Tensor to(const Tensor& x, Device device, DType dtype, const ToOptions& options = {});

/// A copy of a CPU tensor in pinned memory, or `x` itself if it is pinned.
WICK_VIEW(pin_memory) Tensor pin_memory(const Tensor& x, const PinOptions& options = {});

/// Writes `src` into `x`, broadcast and cast, from any device.
WICK_IN_PLACE(copy_)
Tensor copy_(const Tensor& x, const Tensor& src, const CopyOptions& options = {});

/// A tensor like `x` that holds a number or a 0-d tensor in each element.
WICK_OP(fill, keep) Tensor fill(const Tensor& x, const Operand& value);

/// Sets each element to a number or a 0-d tensor. A number that the dtype cannot hold is an error.
WICK_IN_PLACE(fill_) Tensor fill_(const Tensor& x, const Operand& value);

/// Sets each element to zero.
WICK_IN_PLACE(zero_) Tensor zero_(const Tensor& x);

/// Joins tensors along `dim`.
WICK_OP(cat, keep) Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim = 0);

/// Joins tensors of one shape along a new dimension.
WICK_OP(stack, keep) Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim = 0);

/// Joins tensors along dimension 1, or vectors end to end.
WICK_OP(hstack, keep) Tensor hstack(const std::vector<Tensor>& tensors);

/// Joins tensors along dimension 0, with vectors as rows.
WICK_OP(vstack, keep) Tensor vstack(const std::vector<Tensor>& tensors);

}  // namespace wick
