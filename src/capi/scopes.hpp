#pragma once

#include "capi/handles.hpp"

namespace wick::capi {

/// A scope around a callback, which also closes any that the callback left open.
class CallbackScope : detail::Pinned {
 public:
  CallbackScope();
  ~CallbackScope();

 private:
  std::size_t enclosing_floor_;
};

}  // namespace wick::capi
