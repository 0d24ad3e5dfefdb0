// GEMM on submatrices, with the micro-kernel of gemm/block_product.hpp, and a recursive TRSM on top
// of it. A complex product is a real one: C and A are read as pairs of reals, and each element of B
// is packed as the 2 × 2 matrix that multiplies by it.
#include "cpu/linalg/products.hpp"

#include <algorithm>
#include <array>

#include "cpu/gemm/block_product.hpp"
#include "cpu/gemm/block_sizes.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu::linalg {
namespace {

/// The most rows of a task. They are few, so that the tasks of a triangle still share out evenly.
constexpr int64_t kTaskRows = 24 * kMR;
/// Up to this many rows, a triangle is solved by substitution.
constexpr int64_t kSubstitutedRows = 32;

template <class T>
void copy_in_turn(const Submatrix<T>& to, const Submatrix<T>& from) {
  if constexpr (!kIsComplex<T>) {
    if (from.row_stride == 1 && from.column_stride != 1) {
      routines<T>().transpose(to.data, to.row_stride, from.data, from.column_stride, to.columns,
                              to.rows);
      return;
    }
  }
  for (int64_t i = 0; i < to.rows; ++i) {
    if (from.column_stride == 1 && !from.conjugated) {
      std::copy_n(from.at(i), to.columns, to.at(i));
    } else {
      for (int64_t j = 0; j < to.columns; ++j) to(i, j) = from.value(i, j);
    }
  }
}

/// The micro-kernel can only add, so a product that is subtracted has its B negated here.
template <class T>
void pack_panel(const Panels<RealOf<T>>& panel, const Submatrix<T>& b, RealOf<T> sign) {
  if constexpr (kIsComplex<T>) {
    std::fill_n(panel.data, panel.panel_stride, 0.0);
    for (int64_t i = 0; i < b.rows; ++i) {
      auto* for_real = reinterpret_cast<T*>(panel.data + 2 * i * panel.row_stride);
      auto* for_imaginary = reinterpret_cast<T*>(panel.data + (2 * i + 1) * panel.row_stride);
      for (int64_t j = 0; j < b.columns; ++j) {
        for_real[j] = sign * b.value(i, j);
        for_imaginary[j] = {-for_real[j].imag(), for_real[j].real()};
      }
    }
  } else {
    panel.pack({b.data, b.row_stride, b.column_stride}, b.rows, b.columns);
    if (sign != 1) routines<T>().shift_and_scale(panel.data, panel.panel_stride, 0, sign);
  }
}

/// The tasks of a real product whose B is packed. They are the blocks of a grid on C.
template <class R>
struct PackedProduct {
  void run() const {
    const int64_t nr = routines<R>().nr;
    const int64_t wanted = 3 * int64_t{available_threads()};
    const int64_t nc = even_block_size(c.columns, max_nc(), nr);
    const int64_t across = ceil_div(c.columns, nc);
    const int64_t most = std::clamp<int64_t>(c.rows * across / wanted, 2 * kMR, kTaskRows);
    const int64_t mc = even_block_size(c.rows, round_up(most, kMR), kMR);
    const int64_t down = ceil_div(c.rows, mc);
    parallel_for(
        down * across, grain_for_products(mc * nc * a.columns), [&](int64_t begin, int64_t end) {
          for (int64_t task = begin; task < end; ++task) {
            const int64_t row = task % down * mc;
            const int64_t column = task / down * nc;
            run_task(row, std::min(row + mc, c.rows), column, std::min(column + nc, c.columns));
          }
        });
  }

  void run_task(int64_t top, int64_t bottom, int64_t left, int64_t right) const {
    constexpr int64_t kGroupRows = 4 * kMR;
    const int64_t nr = routines<R>().nr;
    const int64_t kc = even_block_size(a.columns, kMaxKC);
    std::array<const R*, kGroupRows> a_rows;
    std::array<R*, kGroupRows> c_rows;
    for (int64_t k = 0; k < a.columns; k += kc) {
      const Segment segment{.offset = k, .length = std::min(kc, a.columns - k)};
      for (int64_t row = top; row < bottom; row += kGroupRows) {
        const int64_t first = std::max(left, row * skipped_per_row / nr * nr);
        if (first >= right) break;
        const int64_t rows = std::min(kGroupRows, bottom - row);
        for (int64_t i = 0; i < rows; ++i) {
          a_rows[i] = a.at(row + i);
          c_rows[i] = c.at(row + i);
        }
        BlockProduct<R>{
            .a = {.rows = std::span(a_rows).first(rows), .segments = {&segment, 1}},
            .b = b.at(k, first),
            .c = {.rows = c_rows.data(), .first_column = first, .columns = right - first},
            .accumulate = accumulates || k > 0}
            .run();
      }
    }
  }

  Submatrix<R> c;
  Submatrix<R> a;
  Panels<R> b;
  bool accumulates;
  /// For an upper triangle, how many more columns each row leaves out than the row before.
  int64_t skipped_per_row;
};

template <class T>
void substitute(const Submatrix<T>& a, Triangle triangle, const Submatrix<T>& b) {
  const int64_t n = a.rows;
  Workspace<T> factors(n, n);
  copy_in_turn(factors, a);
  const auto subtract = row_routines<T>().subtract;
  for (int64_t step = 0; step < n; ++step) {
    const int64_t row = triangle.upper ? n - 1 - step : step;
    const int64_t solved = triangle.upper ? row + 1 : 0;
    subtract(b.at(row), b.part(solved, 0, step, b.columns), factors.at(row, solved),
             triangle.unit ? T(1) : factors(row, row));
  }
}

template <class T>
void solve_by_halves(const Submatrix<T>& a, Triangle triangle, const Submatrix<T>& b) {
  if (a.rows <= kSubstitutedRows) {
    substitute(a, triangle, b);
    return;
  }
  struct Half {
    int64_t first;
    int64_t count;
  };
  Half early{0, first_half(a.rows)};
  Half late{early.count, a.rows - early.count};
  if (triangle.upper) std::swap(early, late);
  const auto of_a = [&](Half rows, Half columns) {
    return a.part(rows.first, columns.first, rows.count, columns.count);
  };
  const auto of_b = [&](Half rows) { return b.part(rows.first, 0, rows.count, b.columns); };
  solve_by_halves(of_a(early, early), triangle, of_b(early));
  multiply(of_b(late), of_a(late, early), of_b(early), Update::Subtract);
  solve_by_halves(of_a(late, late), triangle, of_b(late));
}

}  // namespace

template <class T>
void copy(const Submatrix<T>& to, const Submatrix<T>& from) {
  constexpr int64_t kRows = 16;
  parallel_for(
      ceil_div(to.rows, kRows), grain_for(kRows * to.columns / 4), [&](int64_t begin, int64_t end) {
        const int64_t first = begin * kRows;
        const int64_t rows = std::min(end * kRows, to.rows) - first;
        copy_in_turn(to.part(first, 0, rows, to.columns), from.part(first, 0, rows, to.columns));
      });
}

template <class T>
void multiply(const Submatrix<T>& c, const Submatrix<T>& a, const Submatrix<T>& b, Update update) {
  using R = RealOf<T>;
  if (c.rows == 0 || c.columns == 0) return;
  if (a.column_stride != 1 || a.conjugated) {
    Workspace<T> rows(a.rows, a.columns);
    copy(rows, a);
    multiply(c, rows, b, update);
    return;
  }
  const int64_t depth = b.rows * kParts<T>;
  const int64_t columns = b.columns * kParts<T>;
  Scratch<R> scratch(Panels<R>::packed_size(depth, columns));
  const auto panels = Panels<R>::packed(scratch.memory(), depth, columns);
  const int64_t width = routines<R>().nr / kParts<T>;
  parallel_for(ceil_div(b.columns, width), grain_for(depth * width / 2),
               [&](int64_t begin, int64_t end) {
                 for (int64_t j = begin * width; j < std::min(end * width, b.columns); j += width) {
                   pack_panel(panels.at(0, j * kParts<T>),
                              b.part(0, j, b.rows, std::min(width, b.columns - j)),
                              R(update == Update::Assign ? 1 : -1));
                 }
               });
  PackedProduct<R>{.c = c.as_real(),
                   .a = a.as_real(),
                   .b = panels,
                   .accumulates = update != Update::Assign,
                   .skipped_per_row = update == Update::SubtractUpper ? kParts<T> : 0}
      .run();
}

// The columns of b are independent. If there are enough of them, each thread solves its own, and
// never waits for the others.
template <class T>
void solve_triangular(const Submatrix<T>& a, Triangle triangle, const Submatrix<T>& b) {
  constexpr int64_t kLeastColumns = 64;
  const int64_t threads = std::clamp<int64_t>(b.columns / kLeastColumns, 1, available_threads());
  const int64_t width = std::min(round_up(ceil_div(b.columns, threads), kLeastColumns), max_nc());
  if (a.rows == 0 || width == 0) return;
  parallel_for(ceil_div(b.columns, width), grain_for_products(a.rows * a.rows * width),
               [&](int64_t begin, int64_t end) {
                 for (int64_t j = begin * width; j < std::min(end * width, b.columns); j += width)
                   solve_by_halves(a, triangle,
                                   b.part(0, j, b.rows, std::min(width, b.columns - j)));
               });
}

#define WICK_INSTANTIATE(T)                                                                      \
  template void copy(const Submatrix<T>&, const Submatrix<T>&);                                  \
  template void multiply(const Submatrix<T>&, const Submatrix<T>&, const Submatrix<T>&, Update); \
  template void solve_triangular(const Submatrix<T>&, Triangle, const Submatrix<T>&);
WICK_LINALG_TYPES(WICK_INSTANTIATE)
#undef WICK_INSTANTIATE

}  // namespace wick::cpu::linalg
