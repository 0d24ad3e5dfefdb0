#pragma once

#include "kernel/kernels.hpp"
#include "tensor/impl.hpp"

namespace wick {

/// The one place where a kernel starts. It checks devices, dtype support, write access and
/// cancellation, and counts a write to each output. An undefined tensor is an operand left out.
/// Nothing runs if the first output that is present is empty.
void launch(const kernel::Kernel& kernel, Tensors outputs, Tensors inputs);

/// The same, for the kernels that take any number of tensors.
void launch_lists(const kernel::Kernel& kernel, const std::vector<Tensor>& outputs,
                  const std::vector<Tensor>& inputs);

/// After a write of `x` from `sources`, sets `Storage::overwritten` if that has replaced all of it.
void note_overwrite(const Tensor& x, Tensors sources);

/// Throws unless each element of `x` can be written, and on its own.
void check_writable(const Tensor& x);

}  // namespace wick
