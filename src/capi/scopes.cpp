#include "capi/scopes.hpp"

#include <wick/autocast.hpp>
#include <wick/autograd.hpp>
#include <wick/nn/module.hpp>
#include <wick/runtime.hpp>

#include <atomic>

#include "base/for_models.hpp"
#include "capi/collector.hpp"
#include "capi/profiles.hpp"
#include "capi/streams.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(std::atomic<bool>, "flag");

constinit thread_local Collector* collecting = nullptr;

Collector::Collector() {
  static constinit std::atomic<ScopeId> count = 0;
  id = ++count;
}

void Collector::make_room() {
  if (tensors.size() < tensors.capacity()) return;
  if (tensors.size() >= 1024)
    std::erase_if(tensors, [&](wick_tensor handle) { return !is_in_scope(handle, id); });
  tensors.reserve(std::max<std::size_t>(128, 2 * tensors.size()));
}

namespace {

struct Scope {
  std::optional<Collector> collector;
  std::optional<Override<Collector*>> collection;
  std::uint64_t tag = 0;
  std::optional<GradMode> grad_mode;
  std::optional<ThreadLimit> thread_limit;
  std::shared_ptr<std::atomic<bool>> flag;
  std::optional<CancelWhen> cancellation;
  std::optional<StreamGuard> stream;
  std::optional<Autocast> autocast;
  std::optional<Profiler> profiler;
  std::optional<nn::SkipInit> skip_init;

  void set_autocast(const wick_scope_options& options) {
    if (options.autocast == WICK_AUTOCAST_INHERIT) return;
    if (options.autocast != WICK_AUTOCAST_OFF && options.autocast != WICK_AUTOCAST_ON) {
      fail(ErrorKind::Value, "{} is not an autocast mode", options.autocast);
    }
    AutocastOptions chosen{.enabled = options.autocast == WICK_AUTOCAST_ON};
    if (options.autocast_dtype != 0) chosen.dtype = dtype_from(options.autocast_dtype);
    autocast.emplace(device_from(options.autocast_device).type(), chosen);
  }
};

struct Stack : detail::Pinned {
  Stack() = default;
  ~Stack() {
    while (!scopes.empty()) pop();
  }

  void push(const wick_scope_options& options) {
    if (options.grad_mode < WICK_GRAD_INHERIT || options.grad_mode > WICK_GRAD_ON) {
      fail(ErrorKind::Value, "{} is not a grad mode", options.grad_mode);
    }
    if (options.threads < 0)
      fail(ErrorKind::Value, "threads cannot be negative, as {} is", options.threads);
    auto scope = std::make_unique<Scope>();
    if (options.keep_tensors == 0)
      scope->collection.emplace(collecting, &scope->collector.emplace());
    scope->tag = options.tag != 0 ? options.tag : wick_scope_tag();
    if (options.grad_mode != WICK_GRAD_INHERIT)
      scope->grad_mode.emplace(options.grad_mode == WICK_GRAD_ON);
    if (options.threads > 0)
      scope->thread_limit.emplace(static_cast<int>(std::min<int64_t>(options.threads, INT32_MAX)));
    if (options.cancel != 0) {
      scope->flag = object_at<std::atomic<bool>>(options.cancel);
      scope->cancellation.emplace(*scope->flag);
    }
    if (options.stream != 0) scope->stream.emplace(*object_at<Stream>(options.stream));
    scope->set_autocast(options);
    if (options.profile != 0) scope->profiler.emplace(*object_at<Profile>(options.profile));
    if (options.skip_init != 0) scope->skip_init.emplace();
    scopes.push_back(std::move(scope));
  }

  void pop() noexcept {
    // Freeing its tensors can release callbacks, which must find the stack whole.
    const std::unique_ptr<Scope> scope = std::move(scopes.back());
    scopes.pop_back();
  }

  std::vector<std::unique_ptr<Scope>> scopes;
  /// The number of scopes at the bottom of the stack that a running callback may not end.
  std::size_t floor = 0;
};

Stack& stack() {
  static thread_local Stack instance;
  return instance;
}

}  // namespace

WICK_FOR_MODELS wick_tensor new_tensor(Tensor tensor) {
  if (!tensor.defined()) return 0;
  Collector* scope = collecting;
  if (scope == nullptr) return insert_tensor(std::move(tensor), 0, home_shard());
  scope->make_room();
  return scope->tensors.emplace_back(insert_tensor(std::move(tensor), scope->id, scope->shard));
}

wick_tensors new_tensors(const std::vector<Tensor>& tensors) {
  auto* handles = static_cast<wick_tensor*>(new_buffer(tensors.size() * sizeof(wick_tensor)));
  int64_t count = 0;
  try {
    for (; count < std::ssize(tensors); ++count) handles[count] = new_tensor(tensors[count]);
  } catch (...) {
    while (count > 0) wick_error_free(wick_free(handles[--count]));
    wick_buffer_free(handles);
    throw;
  }
  return {handles, count};
}

CallbackScope::CallbackScope() : enclosing_floor_(stack().floor) {
  stack().push({});
  stack().floor = stack().scopes.size();
}

CallbackScope::~CallbackScope() {
  while (stack().scopes.size() >= stack().floor) stack().pop();
  stack().floor = enclosing_floor_;
}

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_scope_begin(const wick_scope_options* options) {
  return guard("scope_begin", [&] { stack().push(with_defaults(options)); });
}

wick_error* wick_scope_end() {
  return guard("scope_end", [] {
    if (stack().scopes.size() == stack().floor)
      fail(ErrorKind::Value, "this thread has no scope to end");
    stack().pop();
  });
}

uint64_t wick_scope_tag() { return stack().scopes.empty() ? 0 : stack().scopes.back()->tag; }

wick_bool wick_is_grad_enabled() { return is_grad_enabled() ? 1 : 0; }

wick_error* wick_autocast_dtype(wick_device device, wick_dtype* dtype) {
  return guard("autocast_dtype", dtype, [&] {
    const std::optional<DType> half = autocast_dtype(device_from(device).type());
    return half ? static_cast<wick_dtype>(*half) : WICK_DEFAULT;
  });
}

wick_error* wick_tensor_keep(wick_tensor tensor) {
  return guard("keep", [&] { move_to_scope(tensor, std::nullopt, 0); });
}

wick_error* wick_tensor_escape(wick_tensor tensor, wick_bool* scoped) {
  return guard("escape", [&] {
    const Collector* inner = collecting;
    if (inner == nullptr) fail(ErrorKind::Value, "this thread has no scope to escape from");
    Collector* outer = inner->enclosing;
    if (outer != nullptr) outer->make_room();
    const ScopeId owner = move_to_scope(tensor, inner->id, outer != nullptr ? outer->id : 0);
    if (outer != nullptr && owner == outer->id) outer->tensors.push_back(tensor);
    if (scoped != nullptr) *scoped = owner != 0 ? 1 : 0;
  });
}

wick_error* wick_flag_new(wick_flag* flag) {
  return guard("flag_new", flag,
               [] { return new_handle(std::make_shared<std::atomic<bool>>(false)); });
}

wick_error* wick_flag_set(wick_flag flag) {
  return guard("flag_set", [&] { *object_at<std::atomic<bool>>(flag) = true; });
}
