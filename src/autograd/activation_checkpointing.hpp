#pragma once

#include <wick/tensor.hpp>

#include <functional>
#include <vector>

namespace wick::autograd {

/// Calls `compute`, except that a checkpoint's second call gets the tensors of its first. It is for
/// state that a forward pass both changes and reads, which later passes may have changed again.
std::vector<Tensor> once_per_checkpoint(const std::function<std::vector<Tensor>()>& compute);

}  // namespace wick::autograd
