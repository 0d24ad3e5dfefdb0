#pragma once

#include "capi/handles.hpp"

namespace wick::capi {

/// Creates a handle owned by this thread's innermost scope, if any. An undefined tensor gives 0.
wick_tensor new_tensor(Tensor tensor);
wick_tensors new_tensors(const std::vector<Tensor>& tensors);

/// Opens a scope around a callback. Its destructor also ends any scopes that the callback left
/// open.
class CallbackScope : detail::Pinned {
 public:
  CallbackScope();
  ~CallbackScope();

 private:
  std::size_t enclosing_floor_;
};

}  // namespace wick::capi
