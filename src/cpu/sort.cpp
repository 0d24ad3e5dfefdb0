// Stable argsort and top-k of each row, and searchsorted. A row gets an LSD radix sort, a
// comparison sort if it is short, or a heap-based partial sort if k is small. Ties are broken by
// position, so all three give the same order.
#include <numeric>

#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "kernel/ordering.hpp"

namespace wick::cpu {
namespace {

struct Entry {
  std::uint64_t key;
  int64_t position;

  friend bool operator<(const Entry& a, const Entry& b) {
    return a.key < b.key || (a.key == b.key && a.position < b.position);
  }
};

/// Sorts by one byte at a time, and skips bytes that are the same in all keys. Returns whichever of
/// the two arrays holds the result.
Entry* radix_sort(Entry* from, Entry* to, int64_t count) {
  std::uint64_t varying = 0;
  for (int64_t i = 1; i < count; ++i) varying |= from[i].key ^ from[0].key;
  for (int shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xFFU) == 0) continue;
    std::array<int64_t, 256> starts{};
    for (int64_t i = 0; i < count; ++i) ++starts[from[i].key >> shift & 0xFFU];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
    for (int64_t i = 0; i < count; ++i) to[starts[from[i].key >> shift & 0xFFU]++] = from[i];
    std::swap(from, to);
  }
  return from;
}

/// Returns entries whose first `wanted` are the smallest, in order. `entries` has room for twice
/// `count`.
const Entry* order(Entry* entries, int64_t count, int64_t wanted) {
  // A partial sort beats the radix sort when at most one entry in `kFewOf` is wanted, and a
  // comparison sort beats it on rows shorter than `kShort`.
  constexpr int64_t kFewOf = 32;
  constexpr int64_t kShort = 96;
  if (wanted * kFewOf <= count) {
    std::partial_sort(entries, entries + wanted, entries + count);
  } else if (count < kShort) {
    std::sort(entries, entries + count);
  } else {
    return radix_sort(entries, entries + count, count);
  }
  return entries;
}

}  // namespace

void run(const kernel::Sort& sort, const Operands& operands) {
  const View& x = operands.in();
  const int64_t length = x.sizes[1];
  const int64_t wanted = operands.out().sizes[1];
  const std::uint64_t flip = sort.descending ? ~std::uint64_t{0} : 0;
  parallel_for(x.sizes[0], grain_for(8 * length), [&](int64_t begin, int64_t end) {
    const Buffer<Entry> entries(2 * length);
    for (int64_t row = begin; row < end; ++row) {
      visit_real(x.dtype, [&]<class T>(T) {
        const T* values = x.as<T>() + row * length;
        for (int64_t i = 0; i < length; ++i) entries[i] = {kernel::sort_key(values[i]) ^ flip, i};
      });
      const Entry* sorted = order(entries.data(), length, wanted);
      int64_t* indices = operands.out().as<int64_t>() + row * wanted;
      for (int64_t i = 0; i < wanted; ++i) indices[i] = sorted[i].position;
    }
  });
}

void run(const kernel::Search& search, const Operands& operands) {
  const View& sorted = operands.in(0);
  const View& values = operands.in(1);
  const int64_t length = sorted.sizes[1];
  visit_real(sorted.dtype, [&]<class T>(T) {
    parallel_runs(values.count, 32, [&](int64_t first, int64_t count) {
      for (int64_t i = first; i < first + count; ++i) {
        operands.out().as<int64_t>()[i] = kernel::rank_among(
            sorted.as<T>() + i / values.sizes[1] * length, length, values.as<T>()[i], search.right);
      }
    });
  });
}

}  // namespace wick::cpu
