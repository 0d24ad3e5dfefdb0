// The macro-kernel: the loop that covers one block of C with calls to the micro-kernel. GEMM,
// convolution, Winograd and attention all do their multiplications through it. blocked.hpp shows
// its place in the GEMM's loop nest.
#pragma once

#include <algorithm>
#include <span>

#include "cpu/gemm/panels.hpp"
#include "cpu/gemm/prefetch.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {

/// What to prefetch during a `BlockProduct`. None of it changes the result.
struct PrefetchHints {
  /// Memory that the caller needs after this block.
  Prefetch next = {};
  /// If not 0, A is not in the cache yet, and each strip prefetches the next one. The rows of A
  /// must then have one segment and be this many elements apart.
  int64_t a_row_stride = 0;
};

/// Computes C = A × B + bias, or C += A × B, over one KC block.
template <class T>
struct BlockProduct {
  /// A is given as a pointer for each row, so it can be a convolution's patches, read in place.
  struct RowsOfA {
    std::span<const T* const> rows;
    /// The stretches of each row that make up the KC block.
    std::span<const Segment> segments;
    /// The distance between successive elements of a segment.
    int64_t step = 1;
  };

  struct RowsOfC {
    T* const* rows = nullptr;
    int64_t first_column = 0;
    int64_t columns = 0;
  };

  RowsOfA a;
  /// B starts at this KC block, and at the panel for C's first column.
  Panels<T> b;
  RowsOfC c;
  /// The bias is indexed by the column of C, and is ignored if `accumulate` is set.
  const T* bias = nullptr;
  bool accumulate = false;
  /// This is for the last KC block only.
  Finish<T> finish = {};
  PrefetchHints prefetch = {};
  const MicroKernels<T>& micro_kernels = routines<T>().micro_kernels;

  void run() const {
    const Routines<T>& simd = routines<T>();
    const int64_t full_tiles = c.columns / simd.nr;
    const int64_t edge_columns = c.columns % simd.nr;
    Strip<T> strip{.segments = a.segments,
                   .a_step = a.step,
                   .b_stride = b.row_stride,
                   .panel_stride = b.panel_stride,
                   .bias = bias,
                   .accumulate = accumulate,
                   .finish = finish};
    const int64_t prefetched_per_tile = pace_prefetches(strip.streams);
    const auto multiply = [&](int64_t rows, int64_t first_tile, int64_t count, int64_t width) {
      strip.b = b.data + first_tile * b.panel_stride;
      strip.first_column = c.first_column + first_tile * simd.nr;
      strip.tiles = count;
      strip.columns = width;
      micro_kernels[rows - 1][ceil_div(width, simd.lanes) - 1](strip);
      strip.streams.first += count * prefetched_per_tile;
      strip.streams.second += count * prefetched_per_tile;
    };
    if (prefetch.a_row_stride != 0) {
      strip.next_rows.stride = prefetch.a_row_stride * sizeof(T);
      strip.next_rows.bytes_per_tile =
          ceil_div(a.segments[0].length * sizeof(T), std::max<int64_t>(full_tiles, 1));
    }
    for (int64_t row = 0; row < std::ssize(a.rows);) {
      // The last 7 to 9 rows are split evenly: two strips of 4 rows keep the FMA units busy, where
      // strips of 6 and 2 would not.
      const int64_t left = std::ssize(a.rows) - row;
      const int64_t rows =
          left > kMR && left < kMR + 4 ? (left + 1) / 2 : std::min<int64_t>(left, kMR);
      strip.a_rows = a.rows.data() + row;
      strip.c_rows = c.rows + row;
      strip.next_rows.start =
          reinterpret_cast<std::uintptr_t>(a.rows[row]) + rows * strip.next_rows.stride;
      if (full_tiles > 0) multiply(rows, 0, full_tiles, simd.nr);
      if (edge_columns > 0) multiply(rows, full_tiles, 1, edge_columns);
      row += rows;
    }
  }

  /// Spreads `prefetch.next` over all the block's tiles. Returns the bytes that one tile covers.
  int64_t pace_prefetches(PrefetchStreams& streams) const {
    const Prefetch& next = prefetch.next;
    if (next.bytes <= 0) return 0;
    const Routines<T>& simd = routines<T>();
    int64_t per_tile = 0;
    for (const Segment& segment : a.segments) per_tile += segment.length / simd.steps_per_prefetch;
    const int64_t total =
        per_tile * ceil_div(std::ssize(a.rows), kMR) * ceil_div(c.columns, simd.nr);
    // A pace above 64 bytes would skip cache lines.
    const int64_t pace =
        std::clamp<int64_t>(ceil_div(next.bytes, std::max<int64_t>(total, 1)), 16, 64);
    streams = {.first = next.first,
               .second = next.second,
               .step = next.stride != 0 ? next.stride : pace,
               .end = next.first + next.bytes};
    return per_tile * streams.step;
  }
};

}  // namespace wick::cpu
