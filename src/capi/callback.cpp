#include "capi/callback.hpp"

#include "base/for_models.hpp"
#include "capi/arguments.hpp"
#include "capi/scopes.hpp"
#include "tensor/make.hpp"

namespace wick::capi {
namespace {

/// A callback that is running on this thread.
struct Running {
  wick_frame frame;
  Callback::Answer answer;
};

constinit thread_local Running* running = nullptr;

Callback::Answer& answer_of(const wick_frame* frame) {
  if (running == nullptr || frame != &running->frame)
    fail(ErrorKind::Value, "this is not the frame of the callback that is running on this thread");
  return running->answer;
}

std::vector<wick_tensor> handles_for(const std::vector<Tensor>& tensors) {
  std::vector<wick_tensor> handles;
  for (const Tensor& tensor : tensors) handles.push_back(new_tensor(tensor));
  return handles;
}

}  // namespace

Callback::Callback(const wick_callback* given) {
  if (given == nullptr) return;
  /// Releases the callback on destruction, even if allocating its shared owner fails.
  struct Owner {
    explicit Owner(const wick_callback& taken) : callback(taken) {}
    Owner(Owner&& other) noexcept : callback(std::exchange(other.callback, {})) {}
    Owner& operator=(Owner&&) = delete;
    ~Owner() {
      if (callback.release != nullptr) callback.release(callback.user);
    }

    wick_callback callback;
  };
  const auto owner = std::make_shared<const Owner>(Owner(with_defaults(given)));
  callback_ = {owner, &owner->callback};
}

void Callback::check(const char* name) const {
  if (!is_set()) fail(ErrorKind::Value, "{} is a null pointer", name);
}

Callback::Answer Callback::operator()(const Request& request) const {
  // The callback's ops are user code, so they report errors under their own names.
  const Override<const char*> unnamed(thread_state().op, nullptr);
  const CallbackScope scope;
  const std::vector<wick_tensor> inputs = handles_for(request.inputs);
  const std::vector<wick_tensor> saved = handles_for(request.saved);
  const std::vector<int64_t>& needs = request.needs_input_grad;
  const wick_generator generator = request.generator != nullptr
                                       ? new_handle(std::make_shared<Generator>(*request.generator))
                                       : 0;
  Running call{{sizeof(wick_frame),
                {inputs.data(), std::ssize(inputs)},
                {saved.data(), std::ssize(saved)},
                {needs.data(), std::ssize(needs)},
                request.index,
                generator,
                request.examples},
               {}};
  const Override current(running, &call);
  wick_error* error = callback_->call(callback_->user, &call.frame);
  wick_error_free(wick_free(generator));
  throw_if_error(error);
  return std::move(call.answer);
}

WICK_FOR_MODELS Tensor Callback::one_result(const Request& request, const char* name) const {
  const std::vector<Tensor> results = (*this)(request).results;
  if (results.size() > 1) fail(ErrorKind::Value, "{} returned {} tensors", name, results.size());
  return results.empty() ? Tensor() : results[0];
}

}  // namespace wick::capi

using namespace wick::capi;

wick_error* wick_frame_return(wick_frame* frame, wick_tensor tensor) {
  return guard("frame_return",
               [&] { answer_of(frame).results.push_back(optional_tensor_at(tensor)); });
}

wick_error* wick_frame_return_number(wick_frame* frame, double number) {
  return guard("frame_return_number", [&] {
    answer_of(frame).results.push_back(wick::scalar_tensor(number, wick::DType::Float64));
  });
}

wick_error* wick_frame_save(wick_frame* frame, wick_tensor tensor) {
  return guard("frame_save", [&] { answer_of(frame).saved.push_back(optional_tensor_at(tensor)); });
}

wick_error* wick_closure_new(const wick_callback* callback, wick_closure* closure) {
  return guard("closure_new", callback, closure, [](const Callback& function) {
    return new_handle(std::make_shared<Callback>(function));
  });
}
