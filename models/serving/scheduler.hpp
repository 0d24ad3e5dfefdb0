// Continuous batching without a thread of its own: a caller that needs a token runs the next step
// for every request, while the other callers wait or read the tokens that they already have.
#pragma once

#include <wick/models/text_generator.hpp>

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "models/serving/batch_planner.hpp"
#include "models/serving/page_store.hpp"
#include "nn/tensor_versions.hpp"

namespace wick::detail {

/// Any number of threads may use it, but each request has one reader at a time.
class Scheduler {
 public:
  /// Returns null unless the model is of Wick's own classes, whose layers take a ragged batch.
  static std::shared_ptr<Scheduler> of(const std::shared_ptr<const models::CausalLM>& model);
  explicit Scheduler(std::shared_ptr<const models::TransformerLM> model)
      : model_(std::move(model)) {}

  /// Refuses a prompt that is too long for the limit that the user has set.
  void check_fits(std::int64_t prompt_length) const;

  /// Returns the request's next token. Nothing means that the request has left the scheduler: it
  /// has finished, or else the caller must compute the rest by itself.
  std::optional<models::Choice> take(const std::shared_ptr<models::Request>& request);
  /// Cancels a request. It does not wait, so a step may still be using the request's text.
  void close(models::Request& request) noexcept;
  [[nodiscard]] std::int64_t cached_tokens(const models::Request& request) const;

  void set_options(const models::ServingOptions& options);
  void clear();
  [[nodiscard]] models::ServingStatistics statistics() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] const models::Network& network() const {
    return models::Network::of(model_->transformer());
  }
  /// Waits or runs steps, until the request has a result or must leave.
  void serve(const std::shared_ptr<models::Request>& request, Lock& lock);
  void wait(Lock& lock);
  /// Runs one step for all requests. It returns false if the model cannot be batched now.
  bool drive(const models::Request& own, Lock& lock);
  /// The part of `drive` that can fail, which may leave the mutex unlocked.
  bool run_step(const models::Request& own, models::Step& step, Lock& lock);
  /// Drops the cache after a step has failed, and gives the error to the request that caused it.
  void blame(const models::Step& step) noexcept;
  void drop_cache() noexcept;

  const std::shared_ptr<const models::TransformerLM> model_;

  mutable std::mutex mutex_;
  std::condition_variable step_ended_;
  models::ServingOptions options_;
  models::BatchPlanner planner_;
  std::int64_t cache_bytes_ = 0;
  /// While a thread runs a step, the last two members are its own, and it needs no lock for them.
  bool stepping_ = false;
  /// The cache is to be dropped when the step ends.
  bool must_drop_ = false;
  std::optional<models::PageStore> store_;
  /// The weights that the cache was computed with.
  std::vector<nn::TensorVersion> weights_;
};

/// Refuses options that no model could be served with.
void check_serving_options(const models::ServingOptions& options);

}  // namespace wick::detail
