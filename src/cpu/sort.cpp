// Stable argsort and top-k of each row, and searchsorted. A row gets an LSD radix sort, a rank sort
// or a comparison sort if it is short, or a heap-based partial sort if k is small. Ties are broken
// by position, so all of them give the same order.
#include <algorithm>
#include <compare>
#include <numeric>

#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "kernel/ordering.hpp"

namespace wick::cpu {
namespace {

/// A key and its position, which sort in that order.
struct WideEntry {
  std::uint64_t key_bits;
  int64_t place;

  WideEntry() = default;
  WideEntry(std::uint64_t key, int64_t position) : key_bits(key), place(position) {}
  [[nodiscard]] std::uint64_t key() const { return key_bits; }
  [[nodiscard]] int64_t position() const { return place; }
  friend auto operator<=>(const WideEntry&, const WideEntry&) = default;
};

/// The same in one word, for a key and a position of 32 bits.
struct NarrowEntry {
  std::uint64_t bits;

  NarrowEntry() = default;
  NarrowEntry(std::uint64_t key, int64_t position)
      : bits(key << 32U | static_cast<std::uint64_t>(position)) {}
  [[nodiscard]] std::uint64_t key() const { return bits >> 32U; }
  [[nodiscard]] int64_t position() const { return static_cast<std::uint32_t>(bits); }
  friend bool operator<(NarrowEntry a, NarrowEntry b) { return a.bits < b.bits; }
};

/// Sorts by one byte at a time, and skips bytes that are the same in all keys. Returns whichever of
/// the two arrays holds the result.
template <class Entry>
Entry* radix_sort(Entry* from, Entry* to, int64_t count) {
  std::uint64_t varying = 0;
  for (int64_t i = 1; i < count; ++i) varying |= from[i].key() ^ from[0].key();
  for (int shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xFFU) == 0) continue;
    std::array<int64_t, 256> starts{};
    for (int64_t i = 0; i < count; ++i) ++starts[from[i].key() >> shift & 0xFFU];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
    for (int64_t i = 0; i < count; ++i) to[starts[from[i].key() >> shift & 0xFFU]++] = from[i];
    std::swap(from, to);
  }
  return from;
}

/// A radix sort loses to the others on rows shorter than this.
constexpr int64_t kShortSort = 96;

/// Puts each entry in its place by counting those that go before it. That takes quadratic time, but
/// is vectorised and has no branch to mispredict.
void rank_sort(const NarrowEntry* from, NarrowEntry* to, int count) {
  std::array<std::int32_t, kShortSort> keys;
  std::array<std::int32_t, kShortSort> ranks;
  const int padded = static_cast<int>(round_up(count, 4));
  for (int i = 0; i < padded; ++i) {
    keys[i] = static_cast<std::int32_t>(from[std::min(i, count - 1)].key() ^ 0x80000000U);
    ranks[i] = 0;
  }
  for (int other = 0; other < count; ++other) {
    const std::int32_t key = keys[other];
    for (int i = 0; i < padded; ++i)
      ranks[i] += int{key < keys[i]} | (int{key == keys[i]} & int{other < i});
  }
  for (int i = 0; i < count; ++i) to[ranks[i]] = from[i];
}

/// Returns entries whose first `wanted` are the smallest, in order. `entries` has room for twice
/// `count`.
template <class Entry>
const Entry* order(Entry* entries, int64_t count, int64_t wanted) {
  // A partial sort beats the radix sort when at most one entry in `kFewOf` is wanted.
  constexpr int64_t kFewOf = 32;
  if (wanted * kFewOf <= count) {
    std::partial_sort(entries, entries + wanted, entries + count);
  } else if (count >= kShortSort) {
    return radix_sort(entries, entries + count, count);
  } else if constexpr (std::same_as<Entry, NarrowEntry>) {
    rank_sort(entries, entries + count, static_cast<int>(count));
    return entries + count;
  } else {
    std::sort(entries, entries + count);
  }
  return entries;
}

template <class T, class Entry>
void sort_rows(bool descending, const View& indices, const View& x) {
  const int64_t length = x.sizes[1];
  const int64_t wanted = indices.sizes[1];
  const kernel::SortKey<T> flip = descending ? ~kernel::SortKey<T>{0} : 0;
  parallel_for(x.sizes[0], grain_for(8 * length), [&](int64_t begin, int64_t end) {
    const Buffer<Entry> entries(2 * length);
    for (int64_t row = begin; row < end; ++row) {
      const T* values = x.as<T>() + row * length;
      for (int64_t i = 0; i < length; ++i)
        entries[i] = Entry(kernel::sort_key(values[i]) ^ flip, i);
      const Entry* sorted = order(entries.data(), length, wanted);
      int64_t* positions = indices.as<int64_t>() + row * wanted;
      for (int64_t i = 0; i < wanted; ++i) positions[i] = sorted[i].position();
    }
  });
}

/// Searches one sorted row for `count` values, a batch at a time.
template <class T>
void search_row(int64_t* positions, std::span<const T> sorted, const T* values, int64_t count,
                bool right) {
  constexpr int64_t kBatch = 8;
  int64_t i = 0;
  for (; i + kBatch <= count; i += kBatch) {
    std::array<T, kBatch> batch;
    std::copy_n(values + i, kBatch, batch.begin());
    std::ranges::copy(kernel::ranks_among(sorted.data(), std::ssize(sorted), batch, right),
                      positions + i);
  }
  for (; i < count; ++i)
    positions[i] = kernel::rank_among(sorted.data(), std::ssize(sorted), values[i], right);
}

}  // namespace

void run(const kernel::Sort& sort, const Operands& operands) {
  const View& x = operands.in();
  if (x.dtype == DType::Float32 && x.sizes[1] <= int64_t{UINT32_MAX}) {
    sort_rows<float, NarrowEntry>(sort.descending, operands.out(), x);
    return;
  }
  visit_real(x.dtype,
             [&]<class T>(T) { sort_rows<T, WideEntry>(sort.descending, operands.out(), x); });
}

void run(const kernel::Search& search, const Operands& operands) {
  const View& sorted = operands.in(0);
  const View& values = operands.in(1);
  const int64_t length = sorted.sizes[1];
  const int64_t width = values.sizes[1];
  visit_real(sorted.dtype, [&]<class T>(T) {
    parallel_runs(values.count, 32, [&](int64_t first, int64_t count) {
      for (int64_t at = first, run = 0; at < first + count; at += run) {
        run = std::min(first + count - at, width - at % width);
        search_row(operands.out().as<int64_t>() + at,
                   std::span<const T>(sorted.as<T>() + at / width * length, length),
                   values.as<T>() + at, run, search.right);
      }
    });
  });
}

}  // namespace wick::cpu
