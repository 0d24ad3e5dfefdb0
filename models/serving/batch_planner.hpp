// The policy of continuous batching: which tokens each step computes, and who gets pages. It is
// first come, first served, with chunked prefill, and with preemption by recomputation.
#pragma once

#include <cstdint>
#include <exception>
#include <list>
#include <memory>
#include <vector>

#include "models/serving/request.hpp"
#include "models/transformer/spec.hpp"

namespace wick::models {

/// One forward pass.
struct Step {
  struct Entry {
    /// Whether its tokens reach the end of the text, and so give the logits of the next one.
    [[nodiscard]] bool samples() const { return first + count == length; }

    std::shared_ptr<Request> request;
    std::int64_t first = 0;
    std::int64_t count = 0;
    /// The text's length before the step.
    std::int64_t length = 0;
    /// The results: at most one token, or an error of this request's own.
    std::list<Choice> chosen = {};
    std::exception_ptr error = {};
  };
  struct PageCopy {
    std::int64_t from = 0;
    std::int64_t to = 0;
  };

  std::vector<Entry> entries = {};
  /// These come before the forward pass, in order.
  std::vector<PageCopy> copies = {};
  /// How many pages the store must have.
  std::int64_t pages = 0;
};

/// It computes nothing and takes no lock.
class BatchPlanner {
 public:
  void add(const std::shared_ptr<Request>& request);
  /// Takes a request off the queue, if it is there. Its pages stay cached.
  void remove(Request& request) noexcept;
  /// Forgets every page. The running requests will start again.
  void reset(PageLimits limits) noexcept;

  /// Plans a step of at most `tokens`. It is empty only if no request that `may_start` is awaited.
  [[nodiscard]] Step plan(const StackSpec& spec, std::int64_t tokens);
  /// Records a step that has run, and hands out its results.
  void commit(Step& step) noexcept;

  /// The oldest comes first.
  [[nodiscard]] const std::vector<std::shared_ptr<Request>>& queue() const { return queue_; }
  /// All but the bytes of the cache.
  [[nodiscard]] ServingStatistics statistics() const;

 private:
  /// Gives a running request a page for its newest token, or else preempts it.
  void grow(Request& request);
  /// Starts a waiting request from its longest cached prefix, if there are pages for it.
  bool admit(Request& request, Step& step);
  /// Whether a running request is about to compute a page that this one could then share.
  [[nodiscard]] bool would_repeat_work(const Request& request) const;
  /// The youngest running request that wants no tokens now, or null.
  [[nodiscard]] Request* youngest_idle() const;
  void preempt(Request& request) noexcept;
  void release(Request& request) noexcept;

  PageTree tree_;
  std::vector<std::shared_ptr<Request>> queue_;
  ServingStatistics totals_;
};

}  // namespace wick::models
