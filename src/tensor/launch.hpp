#pragma once

#include "kernel/kernels.hpp"
#include "tensor/impl.hpp"

namespace wick {

/// The one place where a kernel starts. It checks devices, dtype support, write access and
/// cancellation, and increments each output's version counter. An undefined tensor is an omitted
/// operand. Nothing runs if the first defined output is empty.
void launch(const kernel::Kernel& kernel, Tensors outputs, Tensors inputs);

/// Like `launch`, for kernels that take any number of tensors.
void launch_lists(const kernel::Kernel& kernel, const std::vector<Tensor>& outputs,
                  const std::vector<Tensor>& inputs);

/// Call it after writing `x` from `sources`. It sets `Storage::overwritten` if the write replaced
/// the whole storage.
void note_overwrite(const Tensor& x, Tensors sources);

/// Throws if `x` is read-only, or if several of its elements share one memory location.
void check_writable(const Tensor& x);

}  // namespace wick
