// The bookkeeping of a paged KV cache: a radix tree of reference-counted pages, in which sequences
// share the pages of a common prefix, with least-recently-used (LRU) eviction.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <span>
#include <vector>

#include "ops/paged_attention.hpp"

namespace wick::models {

struct PageLimits {
  std::int64_t most = 0;
  /// From this many pages on, a page that nobody uses is evicted rather than a new one added.
  std::int64_t kept = 0;
};

/// Only the one sequence that uses a page that is not full may write to it.
struct Page {
  [[nodiscard]] std::span<const std::int64_t> tokens() const { return std::span(ids).first(count); }

  /// Its place in the `PageStore`.
  std::int64_t index = 0;
  std::int64_t users = 0;
  /// The first `count` are the tokens whose keys and values it has.
  std::array<std::int64_t, kPageTokens> ids{};
  std::int64_t count = 0;
  /// Pages match only if this is the same, because it changes their keys: see `rope_floor`.
  std::int64_t rope_floor = 0;

  /// The links are intrusive, so that giving pages back allocates nothing and cannot fail.
  Page* first_child = nullptr;
  Page* next_sibling = nullptr;
  /// The pointer to this page in its parent or its previous sibling. Null outside the tree.
  Page** link = nullptr;
  Page* parent = nullptr;
  std::list<Page>::iterator place = {};
};

/// What the cache has of a sequence: full pages, and then the first `tokens` of one more.
struct PrefixMatch {
  std::vector<Page*> full = {};
  Page* partial = nullptr;
  std::int64_t tokens = 0;
};

class PageTree : detail::Pinned {
 public:
  /// Forgets every page. None may be in use.
  void reset(PageLimits limits) noexcept;

  [[nodiscard]] PrefixMatch find(std::span<const std::int64_t> ids, std::int64_t rope_floor) const;
  /// Adds a user to a page of the tree. That user must have the pages before it too.
  void share(Page& page) noexcept;
  /// An empty page outside the tree, with one user. There must be one `available`.
  [[nodiscard]] Page& take();
  /// Notes that `page`, which follows `parent` unless that is null, now has `tokens`. If that makes
  /// it a second copy of a full page, it is freed, and the user gets the first copy instead.
  [[nodiscard]] Page& record(Page& page, Page* parent, std::span<const std::int64_t> tokens,
                             std::int64_t rope_floor) noexcept;
  /// Gives back all the pages of a sequence, which stay in the tree until they are evicted.
  void release(std::span<Page* const> pages) noexcept;

  /// How many pages nobody uses, including those that are still to be made.
  [[nodiscard]] std::int64_t available() const { return limits_.most - std::ssize(used_); }
  [[nodiscard]] std::int64_t size() const {
    return std::ssize(used_) + std::ssize(idle_) + std::ssize(free_);
  }
  [[nodiscard]] const PageLimits& limits() const { return limits_; }

 private:
  /// Another child of the page's parent that starts with all of the page's tokens, or null.
  [[nodiscard]] static Page* twin_of(const Page& page) noexcept;
  static void detach(Page& page) noexcept;

  PageLimits limits_;
  Page root_;
  std::list<Page> used_;
  /// The pages of the tree without a user, least recently used first. A page comes after its
  /// children, so the first one is always a leaf.
  std::list<Page> idle_;
  std::list<Page> free_;
};

}  // namespace wick::models
