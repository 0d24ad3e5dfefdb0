#pragma once

#include <cstdint>
#include <exception>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "models/serving/continuation.hpp"
#include "models/serving/page_tree.hpp"

namespace wick::models {

/// How far a request may run ahead of its reader. That keeps batches full without any timed wait,
/// and bounds the work that is spent on a stream that nobody reads.
constexpr std::int64_t kRunAheadTokens = 32;

/// One text as the scheduler sees it. The scheduler's mutex guards it, except that `text` belongs
/// to the thread that runs a step while `in_step` is set.
struct Request {
  explicit Request(Continuation continuation) : text(std::move(continuation)) {}

  [[nodiscard]] bool is_running() const { return !pages.empty(); }
  [[nodiscard]] bool wants_tokens() const { return !paused && std::ssize(ready) < kRunAheadTokens; }

  Continuation text;
  /// The tokens that the reader has not taken yet, and the error that follows them.
  std::list<Choice> ready;
  std::exception_ptr error;

  /// While it runs, it has pages for all its tokens, of which the first `computed` are filled.
  std::vector<Page*> pages;
  std::int64_t computed = 0;
  std::int64_t rope_floor = 0;
  /// How much of the prompt the cache had, once the request has first run.
  std::optional<std::int64_t> cached;

  /// It is in the planner's queue, whether it runs or not.
  bool queued = false;
  /// Its reader is waiting for a token.
  bool awaited = false;
  /// Its reader has been interrupted or has left, so nothing is computed for it.
  bool paused = false;
  /// The weights have been compared with the cache's since its reader began to wait.
  bool may_start = false;
  bool in_step = false;
  /// Its reader left during a step, at the end of which it is removed.
  bool closed = false;
  /// It was in a batch that failed, and runs alone until it has shown that it was not the cause.
  bool suspect = false;
  /// Its tokens are more than the whole cache holds.
  bool oversized = false;
};

}  // namespace wick::models
