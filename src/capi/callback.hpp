#pragma once

#include <wick/generator.hpp>

#include "capi/handles.hpp"

namespace wick::capi {

/// A callback from a C caller. Destroying the last copy calls its `release` function.
class Callback {
 public:
  struct Request {
    std::vector<Tensor> inputs = {};
    std::vector<Tensor> saved = {};
    std::vector<int64_t> needs_input_grad = {};
    int64_t index = 0;
    const Generator* generator = nullptr;
    int64_t examples = 0;
  };

  struct Answer {
    std::vector<Tensor> results;
    std::vector<Tensor> saved;
  };

  /// Takes ownership of the callback before anything can fail. Only `check` rejects a null one.
  explicit Callback(const wick_callback* given);

  [[nodiscard]] bool is_set() const { return callback_ && callback_->call != nullptr; }
  void check(const char* name) const;
  [[nodiscard]] const wick_callback& given() const { return *callback_; }

  Answer operator()(const Request& request) const;
  /// Runs a callback that returns at most one tensor. `name` identifies it in errors.
  [[nodiscard]] Tensor one_result(const Request& request, const char* name) const;

 private:
  std::shared_ptr<const wick_callback> callback_;
};

/// A gradient hook from C. It has a name so that it can be found in the autograd graph.
struct GradientHook {
  Tensor operator()(const Tensor& gradient) const {
    return callback.one_result({{gradient}}, "backward: a hook");
  }

  Callback callback;
};

/// Runs the body of a C function that takes ownership of a callback and has one output. The
/// callback is released even if the output pointer is null.
template <class T, class Body>
wick_error* guard(const char* op, const wick_callback* given, T* output,
                  const Body& body) noexcept {
  return guard(op, [&] {
    const Callback callback(given);
    callback.check("the callback");
    T& place = required(output, "the output");
    place = body(callback);
  });
}

WICK_HANDLE_KIND(Callback, "closure");
WICK_HANDLE_KIND(HookHandle, "hook");

}  // namespace wick::capi
