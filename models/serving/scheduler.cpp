#include "models/serving/scheduler.hpp"

#include <wick/autocast.hpp>
#include <wick/models/gpt2.hpp>
#include <wick/models/llama.hpp>

#include <algorithm>
#include <chrono>
#include <typeinfo>
#include <utility>

#include "base/fail.hpp"
#include "base/sizes.hpp"
#include "base/thread_state.hpp"
#include "models/serving/step_runner.hpp"

namespace wick::detail {
namespace {

using models::Request;
using models::Step;
using std::int64_t;

/// Enough rows for the products to run at full speed, and few enough for the activations of a layer
/// to stay in the CPU's caches.
constexpr int64_t kDefaultStepTokens = 512;

/// `CancelWhen` watches a flag, which cannot wake a thread, so a waiting one looks this often.
constexpr std::chrono::milliseconds kCancellationPoll(10);

/// This thread's state, without the modes that would change or interrupt other callers' results.
ThreadState impartial_state() {
  ThreadState state = thread_state();
  state.cancellation = nullptr;
  state.grad_enabled = false;
  state.eval_mode = true;
  state.autocast = {};
  state.default_device = Device::cpu();
  return state;
}

/// A hook must see one sequence at a time, and may change what a layer gives. Paged attention
/// computes in float32.
bool can_batch(const models::TransformerLM& model, const models::Network& network) {
  return !model.has_forward_hooks() && !network.has_hooks_inside() &&
         network.head() == models::Head::LanguageModel &&
         network.first_weight().dtype() != DType::Float64;
}

[[noreturn]] void fail_oversized(int64_t tokens, int64_t limit) {
  fail(ErrorKind::Value,
       "the prompt has {} tokens, whose keys and values do not fit a KV cache of {} bytes: raise "
       "cache_bytes",
       tokens, limit);
}

}  // namespace

void check_serving_options(const models::ServingOptions& options) {
  if (options.cache_bytes.value_or(1) < 1)
    fail(ErrorKind::Value, "cache_bytes must be at least 1, not {}", *options.cache_bytes);
  if (options.step_tokens.value_or(1) < 1)
    fail(ErrorKind::Value, "step_tokens must be at least 1, not {}", *options.step_tokens);
  const DType dtype = options.cache_dtype.value_or(DType::Float32);
  if (dtype != DType::Float32 && dtype != DType::Float16 && dtype != DType::BFloat16)
    fail(ErrorKind::DType, "cache_dtype must be float32, float16 or bfloat16, not {}", dtype);
}

std::shared_ptr<Scheduler> Scheduler::of(const std::shared_ptr<const models::CausalLM>& model) {
  // A user's subclass may override `logits`, which a ragged batch does not go through.
  const models::CausalLM& object = *model;
  const std::type_info& type = typeid(object);
  if (type != typeid(models::TransformerLM) && type != typeid(models::Llama) &&
      type != typeid(models::GPT2))
    return nullptr;
  return std::make_shared<Scheduler>(std::static_pointer_cast<const models::TransformerLM>(model));
}

void Scheduler::check_fits(int64_t prompt_length) const {
  Lock lock(mutex_);
  const models::ServingOptions options = options_;
  lock.unlock();
  if (!options.cache_bytes) return;
  const nn::Running running(network());
  if (ceil_div(prompt_length, kPageTokens) > models::PageStore(network(), options).limits().most)
    fail_oversized(prompt_length, *options.cache_bytes);
}

std::optional<models::Choice> Scheduler::take(const std::shared_ptr<Request>& request) {
  check_cancellation();
  // Autocast changes the results, so its requests can share neither a batch nor a page.
  const bool autocasts = thread_state().autocasts() && autocast_dtype(model_->device().type());
  Lock lock(mutex_);
  request->paused = autocasts;
  while (autocasts && request->in_step) wait(lock);
  if (!autocasts) serve(request, lock);

  if (!request->ready.empty()) {
    models::Choice choice = std::move(request->ready.front());
    request->ready.pop_front();
    return choice;
  }
  planner_.remove(*request);
  if (request->error) std::rethrow_exception(std::exchange(request->error, nullptr));
  // Only a limit that the user has set holds for a text that needs more than the whole cache.
  if (std::exchange(request->oversized, false) && options_.cache_bytes) {
    if (request->text.length() == request->text.prompt_length())
      fail_oversized(request->text.length(), *options_.cache_bytes);
    request->text.finish(models::FinishReason::ContextFull);
  }
  return {};
}

void Scheduler::serve(const std::shared_ptr<Request>& request, Lock& lock) {
  const auto has_result = [&] {
    return !request->ready.empty() || (!request->in_step && (request->error || request->oversized ||
                                                             request->text.is_finished()));
  };
  if (has_result()) return;
  if (!request->queued) planner_.add(request);
  const Override awaited(request->awaited, true);
  request->may_start = false;
  try {
    while (!has_result()) {
      check_cancellation();
      if (stepping_) {
        wait(lock);
      } else if (!drive(*request, lock)) {
        return;
      }
    }
  } catch (...) {
    request->paused = true;
    throw;
  }
}

void Scheduler::wait(Lock& lock) {
  if (thread_state().cancellation == nullptr) {
    step_ended_.wait(lock);
  } else {
    step_ended_.wait_for(lock, kCancellationPoll);
  }
}

bool Scheduler::drive(const Request& own, Lock& lock) {
  Step step;
  bool batched = true;
  std::exception_ptr own_error;
  stepping_ = true;
  try {
    batched = run_step(own, step, lock);
  } catch (const Error& error) {
    if (!lock) lock.lock();
    // A cancelled forward pass has written only to slots that do not count as filled yet.
    if (error.kind() != ErrorKind::Cancelled) blame(step);
    if (error.kind() == ErrorKind::Cancelled || step.entries.empty())
      own_error = std::current_exception();
  } catch (...) {
    if (!lock) lock.lock();
    blame(step);
    if (step.entries.empty()) own_error = std::current_exception();
  }
  for (const Step::Entry& entry : step.entries) {
    entry.request->in_step = false;
    if (entry.request->closed) planner_.remove(*entry.request);
  }
  if (must_drop_) drop_cache();
  cache_bytes_ = store_ ? store_->bytes() : 0;
  stepping_ = false;
  step_ended_.notify_all();
  if (own_error) std::rethrow_exception(own_error);
  return batched;
}

bool Scheduler::run_step(const Request& own, Step& step, Lock& lock) {
  bool some_wait = false;
  for (const auto& request : planner_.queue()) {
    request->may_start = request->awaited && !request->is_running();
    some_wait = some_wait || request->may_start;
  }
  const models::ServingOptions options = options_;
  lock.unlock();

  const CancelWhen* const cancellation = thread_state().cancellation;
  const Override impartial(thread_state(), impartial_state());
  const nn::Running running(network());
  const bool batches = can_batch(*model_, network());
  // Listing the weights takes a twentieth of a small model's step, and so is done only when a
  // request may be about to take pages that another has filled.
  bool is_stale = false;
  if (batches && (some_wait || !store_ || store_->device() != model_->device())) {
    std::vector<nn::TensorVersion> weights = nn::tensor_versions(network());
    is_stale = !store_ || weights != weights_;
    if (is_stale) store_.emplace(network(), options);
    weights_ = std::move(weights);
  }

  lock.lock();
  if (!batches) {
    must_drop_ = true;
    return false;
  }
  if (is_stale) planner_.reset(store_->limits());
  if (must_drop_) return true;
  step = planner_.plan(network().spec().stack, options.step_tokens.value_or(kDefaultStepTokens));
  if (step.entries.empty()) return true;
  for (const Step::Entry& entry : step.entries) entry.request->in_step = true;
  lock.unlock();

  store_->reserve(step.pages);
  for (const auto& [from, to] : step.copies) store_->copy(from, to);
  Tensor logits;
  {
    // A caller may interrupt only a step that has nobody else's tokens.
    const bool is_alone = step.entries.size() == 1 && step.entries[0].request.get() == &own;
    const Override interruptible(thread_state().cancellation, is_alone ? cancellation : nullptr);
    logits = step_logits(network(), *store_, step);
    choose_tokens(step, logits);
  }

  lock.lock();
  planner_.commit(step);
  // Off the CPU, attention multiplies masked values by zero. So a token that gives NaN also spoils
  // the keys of those before it, which a sound request could then share.
  const auto has_failed = [](const Step::Entry& entry) { return entry.error != nullptr; };
  if (!model_->device().is_cpu() && std::ranges::any_of(step.entries, has_failed) &&
      logits.isnan().any().item<bool>())
    must_drop_ = true;
  return true;
}

void Scheduler::blame(const Step& step) noexcept {
  // The usual cause is a lack of memory, and the failure may have left pages half made.
  drop_cache();
  for (const Step::Entry& entry : step.entries) entry.request->suspect = true;
  if (step.entries.size() != 1) return;
  Request& culprit = *step.entries[0].request;
  culprit.error = std::current_exception();
  planner_.remove(culprit);
}

void Scheduler::drop_cache() noexcept {
  planner_.reset({});
  store_.reset();
  weights_.clear();
  cache_bytes_ = 0;
  must_drop_ = false;
}

void Scheduler::close(Request& request) noexcept {
  const Lock lock(mutex_);
  request.closed = true;
  if (!request.in_step) planner_.remove(request);
}

int64_t Scheduler::cached_tokens(const Request& request) const {
  const Lock lock(mutex_);
  return request.cached.value_or(0);
}

void Scheduler::set_options(const models::ServingOptions& options) {
  const Lock lock(mutex_);
  options_ = options;
  must_drop_ = true;
  if (!stepping_) drop_cache();
}

void Scheduler::clear() {
  const Lock lock(mutex_);
  must_drop_ = true;
  if (!stepping_) drop_cache();
}

models::ServingStatistics Scheduler::statistics() const {
  const Lock lock(mutex_);
  models::ServingStatistics statistics = planner_.statistics();
  statistics.cache_bytes = cache_bytes_;
  return statistics;
}

}  // namespace wick::detail
