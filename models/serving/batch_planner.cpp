#include "models/serving/batch_planner.hpp"

#include <algorithm>
#include <utility>

#include "base/sizes.hpp"

namespace wick::models {
namespace {

using std::int64_t;

int64_t pages_for(const Request& request) { return ceil_div(request.text.length(), kPageTokens); }

/// RoPE scales the token at position p for a length of p + 1, or of this if it is greater. As in
/// transformers, dynamic scaling takes a long prompt as a whole, and LongRoPE changes for every
/// token once the text has outgrown the original context.
int64_t rope_floor(const StackSpec& spec, const Continuation& text) {
  int64_t floor = 0;
  for (const RopeSpec& rope : spec.ropes) {
    if (rope.scaling == RopeScaling::Dynamic && text.prompt_length() > rope.original_length)
      floor = std::max(floor, text.prompt_length());
    if (rope.scaling == RopeScaling::LongRope && text.length() > rope.original_length)
      floor = std::max(floor, rope.original_length + 1);
  }
  return floor;
}

bool is_suspect(const Step::Entry& entry) { return entry.request->suspect; }

}  // namespace

void BatchPlanner::add(const std::shared_ptr<Request>& request) {
  queue_.push_back(request);
  request->queued = true;
}

void BatchPlanner::remove(Request& request) noexcept {
  release(request);
  request.queued = false;
  std::erase_if(queue_, [&](const auto& each) { return each.get() == &request; });
}

void BatchPlanner::reset(PageLimits limits) noexcept {
  for (const auto& request : queue_) {
    release(*request);
    request->oversized = false;
  }
  tree_.reset(limits);
}

void BatchPlanner::release(Request& request) noexcept {
  tree_.release(request.pages);
  request.pages.clear();
  request.computed = 0;
}

void BatchPlanner::preempt(Request& request) noexcept {
  release(request);
  ++totals_.preemptions;
}

Request* BatchPlanner::youngest_idle() const {
  const auto found = std::find_if(queue_.rbegin(), queue_.rend(), [](const auto& request) {
    return request->is_running() && !request->wants_tokens();
  });
  return found != queue_.rend() ? found->get() : nullptr;
}

void BatchPlanner::grow(Request& request) {
  if (std::ssize(request.pages) == pages_for(request)) return;
  // The oldest request never gives way to one that wants tokens, and so it always finishes.
  while (tree_.available() == 0) {
    Request* victim = youngest_idle();
    for (auto each = queue_.rbegin(); victim == nullptr; ++each) {
      if ((*each)->is_running()) victim = each->get();
    }
    preempt(*victim);
    if (victim == &request) return;
  }
  request.pages.reserve(pages_for(request));
  request.pages.push_back(&tree_.take());
}

bool BatchPlanner::would_repeat_work(const Request& request) const {
  return std::ranges::any_of(queue_, [&](const auto& other) {
    const int64_t page_end = (other->computed / kPageTokens + 1) * kPageTokens;
    return other->is_running() && other->wants_tokens() &&
           other->rope_floor == request.rope_floor && page_end <= other->text.length() &&
           page_end < request.text.length() &&
           std::ranges::equal(other->text.ids().first(page_end),
                              request.text.ids().first(page_end));
  });
}

bool BatchPlanner::admit(Request& request, Step& step) {
  // The last token runs even if the cache has it, because its logits are needed.
  const std::span known = request.text.ids().first(request.text.length() - 1);
  PrefixMatch match;
  for (;;) {
    match = tree_.find(known, request.rope_floor);
    const auto in_use =
        std::ranges::count_if(match.full, [](Page* page) { return page->users > 0; });
    if (pages_for(request) - in_use <= tree_.available()) break;
    // Waiting for a stream that nobody reads could be waiting for ever.
    Request* const victim = youngest_idle();
    if (victim == nullptr) return false;
    preempt(*victim);
  }

  request.pages.reserve(pages_for(request));
  const auto share = [&](Page* page) {
    tree_.share(*page);
    request.pages.push_back(page);
  };
  std::ranges::for_each(match.full, share);
  if (Page* const partial = match.partial) {
    if (partial->users == 0 && partial->count == match.tokens) {
      share(partial);
    } else {
      // Eviction may choose the very page that is to be copied, which then needs no copy.
      const Page* const own = request.pages.emplace_back(&tree_.take());
      if (own != partial) step.copies.push_back({partial->index, own->index});
    }
  }
  while (std::ssize(request.pages) < pages_for(request)) request.pages.push_back(&tree_.take());

  request.computed = std::ssize(match.full) * kPageTokens + match.tokens;
  if (!request.cached) {
    request.cached = request.computed;
    totals_.cached_tokens += request.computed;
  }
  return true;
}

Step BatchPlanner::plan(const StackSpec& spec, int64_t tokens) {
  for (const auto& request : queue_) {
    const int64_t floor = rope_floor(spec, request->text);
    request->oversized = pages_for(*request) > tree_.limits().most;
    if (request->oversized || floor != request->rope_floor) release(*request);
    request->rope_floor = floor;
  }
  for (const auto& request : queue_) {
    if (request->is_running() && request->wants_tokens()) grow(*request);
  }

  Step step;
  const auto include = [&](const std::shared_ptr<Request>& request) {
    const int64_t length = request->text.length();
    const int64_t count = std::min(length - request->computed, tokens);
    step.entries.push_back({request, request->computed, count, length});
    tokens -= count;
  };
  // Decoding comes before prefill, so that a long prompt does not hold up the others' tokens.
  for (const bool decodes : {true, false}) {
    for (const auto& request : queue_) {
      if (tokens > 0 && request->is_running() && request->wants_tokens() &&
          decodes == (request->text.length() - request->computed == 1))
        include(request);
    }
  }
  for (const auto& request : queue_) {
    if (tokens == 0 || std::ranges::any_of(step.entries, is_suspect)) break;
    if (request->is_running() || !request->may_start || !request->awaited || request->oversized ||
        would_repeat_work(*request))
      continue;
    // Nobody overtakes a request that waits for pages, so a long prompt cannot starve.
    if (!admit(*request, step)) break;
    include(request);
  }
  if (const auto suspect = std::ranges::find_if(step.entries, is_suspect);
      suspect != step.entries.end()) {
    std::iter_swap(step.entries.begin(), suspect);
    step.entries.resize(1);
  }
  step.pages = tree_.size();
  return step;
}

void BatchPlanner::commit(Step& step) noexcept {
  ++totals_.steps;
  for (Step::Entry& entry : step.entries) {
    Request& request = *entry.request;
    request.computed = entry.first + entry.count;
    totals_.computed_tokens += entry.count;
    for (int64_t i = entry.first / kPageTokens; i * kPageTokens < request.computed; ++i) {
      const int64_t count = std::min(kPageTokens, request.computed - i * kPageTokens);
      request.pages[i] =
          &tree_.record(*request.pages[i], i > 0 ? request.pages[i - 1] : nullptr,
                        request.text.ids().subspan(i * kPageTokens, count), request.rope_floor);
    }
    if (!entry.samples()) continue;
    request.suspect = request.awaited = false;
    request.ready.splice(request.ready.end(), entry.chosen);
    request.error = entry.error;
    if (request.error || request.text.is_finished()) remove(request);
  }
}

ServingStatistics BatchPlanner::statistics() const {
  ServingStatistics now = totals_;
  for (const auto& request : queue_) {
    now.running += request->is_running() ? 1 : 0;
    now.waiting += !request->is_running() && request->awaited ? 1 : 0;
  }
  return now;
}

}  // namespace wick::models
