#include "models/serving/page_tree.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace wick::models {
namespace {

using std::int64_t;

int64_t tokens_in_common(const Page& page, std::span<const int64_t> ids, int64_t rope_floor) {
  if (page.rope_floor != rope_floor) return 0;
  return std::ranges::mismatch(page.tokens(), ids).in2 - ids.begin();
}

}  // namespace

void PageTree::reset(PageLimits limits) noexcept {
  limits_ = limits;
  root_.first_child = nullptr;
  idle_.clear();
  free_.clear();
}

PrefixMatch PageTree::find(std::span<const int64_t> ids, int64_t rope_floor) const {
  PrefixMatch match;
  for (const Page* parent = &root_;; ids = ids.subspan(kPageTokens)) {
    for (Page* page = parent->first_child; page != nullptr; page = page->next_sibling) {
      if (const int64_t common = tokens_in_common(*page, ids, rope_floor); common > match.tokens) {
        match.partial = page;
        match.tokens = common;
      }
    }
    if (match.tokens < kPageTokens) return match;
    parent = match.full.emplace_back(match.partial);
    match.partial = nullptr;
    match.tokens = 0;
  }
}

void PageTree::share(Page& page) noexcept {
  if (page.users++ == 0) used_.splice(used_.end(), idle_, page.place);
}

Page& PageTree::take() {
  if (free_.empty() && (idle_.empty() || size() < limits_.kept)) {
    const int64_t index = size();
    free_.emplace_front().index = index;
    free_.front().place = free_.begin();
  }
  std::list<Page>& source = free_.empty() ? idle_ : free_;
  Page& page = source.front();
  detach(page);
  page.users = 1;
  used_.splice(used_.end(), source, page.place);
  return page;
}

Page& PageTree::record(Page& page, Page* parent, std::span<const int64_t> tokens,
                       int64_t rope_floor) noexcept {
  std::ranges::copy(tokens, page.ids.begin());
  page.count = std::ssize(tokens);
  page.rope_floor = rope_floor;
  if (page.link == nullptr) {
    page.parent = parent != nullptr ? parent : &root_;
    page.link = &page.parent->first_child;
    page.next_sibling = std::exchange(*page.link, &page);
    if (page.next_sibling != nullptr) page.next_sibling->link = &page.next_sibling;
  }
  // With two copies of a page, a search could take the one that lacks the longer continuation.
  Page* const twin = page.count == kPageTokens ? twin_of(page) : nullptr;
  if (twin == nullptr) return page;
  share(*twin);
  detach(page);
  page.users = 0;
  free_.splice(free_.end(), used_, page.place);
  return *twin;
}

void PageTree::release(std::span<Page* const> pages) noexcept {
  for (Page* const each : std::views::reverse(pages)) {
    Page& page = *each;
    if (--page.users > 0) continue;
    if (page.link != nullptr && page.count < kPageTokens && twin_of(page) != nullptr) detach(page);
    std::list<Page>& list = page.link != nullptr ? idle_ : free_;
    list.splice(list.end(), used_, page.place);
  }
}

Page* PageTree::twin_of(const Page& page) noexcept {
  for (Page* other = page.parent->first_child; other != nullptr; other = other->next_sibling) {
    if (other != &page && tokens_in_common(*other, page.tokens(), page.rope_floor) == page.count)
      return other;
  }
  return nullptr;
}

void PageTree::detach(Page& page) noexcept {
  page.count = 0;
  if (page.link == nullptr) return;
  *page.link = page.next_sibling;
  if (page.next_sibling != nullptr) page.next_sibling->link = page.link;
  page.link = nullptr;
}

}  // namespace wick::models
