// What products and convolutions share: the right operand in panels, and the loop over tiles.
//
// A strip of six rows of `a` stays in the first-level cache while a block of `b` streams past it
// from the second, so `a` needs no packing. Each sum starts from zero for each block of the depth.
// Those blocks follow from the shape alone, so neither threads nor packing change any result.
#pragma once

#include <algorithm>
#include <span>

#include "base/os/process.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {

/// The most terms in one block of the depth.
constexpr int64_t kDepthBlock = 384;

/// The most columns that go with them, so that together they take about half of the second-level
/// cache. It changes no result.
inline int64_t column_block() {
  static const int64_t kColumns = os::second_level_cache() >= 1 << 20 ? 384 : 192;
  return kColumns;
}

template <class T>
struct Matrix {
  const T* data;
  int64_t row_stride;
  int64_t column_stride;

  [[nodiscard]] Matrix at(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
};

/// A matrix as panels of one tile's width, in which each row is whole vectors.
template <class T>
struct Panels {
  T* data;
  int64_t row_stride;
  int64_t panel_stride;

  static Panels packed(T* data, int64_t rows, int64_t columns) {
    const int64_t width =
        std::min(routines<T>().panel_width, round_up(columns, routines<T>().lanes));
    return {data, width, rows * width};
  }

  /// Whole cache lines, so that several can follow each other.
  static int64_t packed_size(int64_t rows, int64_t columns) {
    const int64_t panels = ceil_div(columns, routines<T>().panel_width);
    return round_up(panels * packed(nullptr, rows, columns).panel_stride, 16);
  }

  /// The matrix where it lies. Its rows must be contiguous, and whole vectors long.
  static Panels in_place(const Matrix<T>& matrix) {
    return {const_cast<T*>(matrix.data), matrix.row_stride, routines<T>().panel_width};
  }

  /// `column` starts a panel.
  [[nodiscard]] Panels at(int64_t row, int64_t column) const {
    return {data + column / routines<T>().panel_width * panel_stride + row * row_stride, row_stride,
            panel_stride};
  }

  void fill(const Matrix<T>& matrix, int64_t rows, int64_t columns) const {
    const Routines<T>& simd = routines<T>();
    for (int64_t column = 0; column < columns; column += simd.panel_width) {
      const int64_t width = std::min(simd.panel_width, columns - column);
      T* to = at(0, column).data;
      const Matrix<T> from = matrix.at(0, column);
      if (from.column_stride == 1) {
        simd.pack_rows(to, row_stride, from.data, from.row_stride, rows, width);
        continue;
      }
      // The lanes past the edge are never stored, but a stray denormal in them would be slow.
      for (int64_t row = 0; width % simd.lanes != 0 && row < rows; ++row)
        std::fill(to + row * row_stride + width,
                  to + row * row_stride + round_up(width, simd.lanes), T(0));
      if (from.row_stride == 1) {
        simd.transpose(to, row_stride, from.data, from.column_stride, width, rows);
        continue;
      }
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t i = 0; i < width; ++i) to[row * row_stride + i] = *from.at(row, i).data;
      }
    }
  }
};

/// Memory that is needed next, for a product to fetch at an even pace while it multiplies. Left to
/// the hardware, a core would wait for it, and then leave the memory idle.
struct Upcoming {
  /// One run of memory.
  static Upcoming run(const void* data, int64_t bytes_after, int64_t bytes) {
    const auto start = reinterpret_cast<std::uintptr_t>(data) + bytes_after;
    return {start, start + bytes / 2, bytes / 2};
  }

  /// The starts of two streams, and the length of each.
  std::uintptr_t first = 0;
  std::uintptr_t second = 0;
  int64_t bytes = 0;
  /// If not 0, only one cache line in so many bytes is wanted.
  int64_t stride = 0;
};

/// The columns from `first_column` on of c = a * b, for one block of the depth. `b` starts at that
/// column and that block.
template <class T>
struct BlockProduct {
  std::span<const T* const> a_rows;
  std::span<const Segment> segments;
  int64_t a_step;
  Panels<T> b;
  T* const* c_rows;
  int64_t first_column;
  int64_t columns;
  const T* bias;
  bool accumulate;
  /// The distance between rows of `a` that are not in the cache yet, and have one segment. Or 0.
  int64_t cold_row_stride = 0;
  const TileRoutines<T>& tiles = routines<T>().tile;
  Upcoming upcoming = {};
  /// The bytes from c to a matrix of its layout that is read as soon as c is done. Or 0.
  int64_t read_next_beside = 0;

  void run() const {
    const Routines<T>& simd = routines<T>();
    const int64_t whole = columns / simd.panel_width;
    const int64_t rest = columns % simd.panel_width;
    Strip<T> strip{nullptr,        segments,   a_step, nullptr, b.row_stride,
                   b.panel_stride, nullptr,    0,      0,       0,
                   bias,           accumulate, {},     {},      read_next_beside};
    const int64_t fetched_per_tile = start_fetches(strip.fetches);
    const auto multiply = [&](int64_t rows, int64_t first_tile, int64_t count, int64_t width) {
      strip.b = b.data + first_tile * b.panel_stride;
      strip.first_column = first_column + first_tile * simd.panel_width;
      strip.tiles = count;
      strip.columns = width;
      tiles[rows - 1][ceil_div(width, simd.lanes) - 1](strip);
      strip.fetches.first += count * fetched_per_tile;
      strip.fetches.second += count * fetched_per_tile;
    };
    if (cold_row_stride != 0) {
      strip.next_rows.stride = cold_row_stride * sizeof(T);
      strip.next_rows.bytes_per_tile =
          ceil_div(segments[0].length * sizeof(T), std::max<int64_t>(whole, 1));
    }
    for (int64_t row = 0; row < std::ssize(a_rows);) {
      // Two tiles of four rows keep the multipliers busy where six and two would not.
      const int64_t left = std::ssize(a_rows) - row;
      const int64_t rows = left > kTileRows && left < kTileRows + 4
                               ? (left + 1) / 2
                               : std::min<int64_t>(left, kTileRows);
      strip.a_rows = a_rows.data() + row;
      strip.c_rows = c_rows + row;
      strip.next_rows.start =
          reinterpret_cast<std::uintptr_t>(a_rows[row]) + rows * strip.next_rows.stride;
      if (whole > 0) multiply(rows, 0, whole, simd.panel_width);
      if (rest > 0) multiply(rows, whole, 1, rest);
      row += rows;
    }
  }

  /// Spreads what is upcoming over all the tiles, and returns how far each moves on.
  int64_t start_fetches(Fetches& fetches) const {
    if (upcoming.bytes <= 0) return 0;
    const Routines<T>& simd = routines<T>();
    int64_t per_tile = 0;
    for (const Segment& segment : segments) per_tile += segment.length / simd.terms_per_fetch;
    const int64_t steps =
        per_tile * ceil_div(std::ssize(a_rows), kTileRows) * ceil_div(columns, simd.panel_width);
    const int64_t pace =
        std::clamp<int64_t>(ceil_div(upcoming.bytes, std::max<int64_t>(steps, 1)), 16, 64);
    fetches = {upcoming.first, upcoming.second, upcoming.stride != 0 ? upcoming.stride : pace,
               upcoming.first + upcoming.bytes};
    return per_tile * fetches.step;
  }
};

/// The size of the fewest, equal pieces of at most `most` that cover `total`, in whole `unit`s.
constexpr int64_t even_piece(int64_t total, int64_t most, int64_t unit = 1) {
  return std::max(unit,
                  round_up(ceil_div(total, std::max<int64_t>(ceil_div(total, most), 1)), unit));
}

/// The grain for items of that many multiply-adds each.
constexpr int64_t grain_for_products(int64_t products) {
  return std::max<int64_t>(1, 100'000 / std::max<int64_t>(products, 1));
}

}  // namespace wick::cpu
