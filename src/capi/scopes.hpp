#pragma once

#include "capi/handles.hpp"

namespace wick::capi {

/// A handle in this thread's innermost scope, if it has one. An undefined tensor gives 0.
wick_tensor new_tensor(Tensor tensor);
wick_tensors new_tensors(const std::vector<Tensor>& tensors);

/// A scope around a callback, which also closes any that the callback left open.
class CallbackScope : detail::Pinned {
 public:
  CallbackScope();
  ~CallbackScope();

 private:
  std::size_t enclosing_floor_;
};

}  // namespace wick::capi
