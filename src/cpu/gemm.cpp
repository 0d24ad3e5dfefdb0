#include <algorithm>
#include <numeric>

#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/finisher.hpp"
#include "cpu/pack_cache.hpp"
#include "cpu/pairs.hpp"
#include "cpu/panels.hpp"
#include "cpu/parallel.hpp"
#include "cpu/working_type.hpp"
#include "kernel/formulas.hpp"

namespace wick::cpu {
namespace {

// Packing a block of b costs about as much as multiplying 8 rows by it.
constexpr int64_t kRowBlock = 1032;
/// With nothing to pack, small tasks cost little, and let a quick thread help a slow one.
constexpr int64_t kKeptRowBlock = 264;
/// With one block of the depth, tasks above each other find their b in the cache, so they cost
/// less.
constexpr int64_t kShallowRowBlock = 72;
/// Or one panel, if that is wider. Nothing hides the wait for a thread's first block.
constexpr int64_t kStreamedColumns = 32;

/// A batch of products, as the kernels see it.
template <class T>
struct Products {
  Products(const kernel::Gemm& gemm, const Operands& operands)
      : a_view(operands.in(0)),
        b_view(operands.in(1)),
        c(operands.out().as<T>()),
        finish(operands, gemm.activation, b_view.sizes.back()),
        bias(finish.early_bias()),
        m(a_view.sizes.end()[-2]),
        n(b_view.sizes.back()),
        k(a_view.sizes.back()),
        count(operands.out().count / (m * n)) {}

  static int64_t offset(const View& view, int64_t batch) {
    int64_t offset = 0;
    for (int64_t dim = std::ssize(view.sizes) - 3; dim >= 0; --dim) {
      offset += batch % view.sizes[dim] * view.strides[dim];
      batch /= view.sizes[dim];
    }
    return offset;
  }
  static Matrix<T> matrix(const View& view, int64_t batch) {
    return {view.as<T>() + offset(view, batch), view.strides.end()[-2], view.strides.back()};
  }
  [[nodiscard]] Matrix<T> a(int64_t batch) const { return matrix(a_view, batch); }
  [[nodiscard]] Matrix<T> b(int64_t batch) const { return matrix(b_view, batch); }

  /// Whether b has half floats or int8, and must be read through `widened_b`.
  [[nodiscard]] bool b_is_narrow() const { return b_view.dtype != dtype_of<T>(); }
  [[nodiscard]] bool b_lies_by_columns() const { return b_view.strides.end()[-2] == 1; }

  /// A copy in `room` of the block of b that starts at `row` and `column`. It lies as b does.
  Matrix<T> widened_b(int64_t batch, int64_t row, int64_t column, int64_t rows, int64_t columns,
                      T* room) const {
    const int64_t down = b_view.strides.end()[-2];
    const int64_t across = b_view.strides.back();
    std::byte* data = b_view.data + (offset(b_view, batch) + row * down + column * across) *
                                        element_size(b_view.dtype);
    if (b_lies_by_columns()) {
      widen(room, {data, columns, across, rows, 1});
      return {room, 1, rows};
    }
    widen(room, {data, rows, down, columns, across});
    return {room, columns, 1};
  }

  const View& a_view;
  const View& b_view;
  decltype(Converter<T>::load) widen = b_is_narrow() ? converter<T>(b_view.dtype).load : nullptr;
  T* c;
  Finisher<T> finish;
  const T* bias;
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t count;
};

/// For integers and complex numbers, which have no activation and no scale.
template <class T>
void multiply_plainly(const Products<T>& p, const T* residual) {
  parallel_for(p.count * p.m, grain_for(p.n * p.k), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const Matrix<T> a = p.a(row / p.m).at(row % p.m, 0);
      const Matrix<T> b = p.b(row / p.m);
      T* c = p.c + row * p.n;
      for (int64_t j = 0; j < p.n; ++j) c[j] = p.bias != nullptr ? p.bias[j] : T(0);
      for (int64_t i = 0; i < p.k; ++i) {
        for (int64_t j = 0; j < p.n; ++j) {
          c[j] = kernel::formulas::AddScaled::apply(c[j], *b.at(i, j).data, *a.at(0, i).data);
        }
      }
      for (int64_t j = 0; residual != nullptr && j < p.n; ++j)
        c[j] = kernel::formulas::Add::apply(c[j], residual[row * p.n + j]);
    }
  });
}

/// Few enough that they are still in the first-level cache when they are used.
constexpr int64_t kWidenedColumns = 4;

/// The sums of some columns of c, from packed rows of a.
template <class T>
void dot_columns(const Products<T>& p, const T* a, int64_t batch, int64_t first, int64_t columns,
                 T* room) {
  if constexpr (std::same_as<T, float>) {
    if (p.b_view.dtype == DType::Int8) {
      const int64_t stride = p.b_view.strides.back();
      const std::int8_t* b = p.b_view.template as<std::int8_t>() + p.offset(p.b_view, batch);
      target().int8_dot_rows[p.m - 1](p.c + batch * p.m * p.n + first, p.n, a, b + first * stride,
                                      stride, columns, p.k);
      return;
    }
  }
  const int64_t piece = p.b_is_narrow() ? kWidenedColumns : columns;
  for (int64_t j = first; j < first + columns; j += piece) {
    const int64_t count = std::min(piece, first + columns - j);
    const Matrix<T> b =
        p.b_is_narrow() ? p.widened_b(batch, 0, j, p.k, count, room) : p.b(batch).at(0, j);
    routines<T>().dot_rows[p.m - 1](p.c + batch * p.m * p.n + j, p.n, a, b.data, b.column_stride,
                                    count, p.k);
  }
}

/// For few rows, with b's columns contiguous as a linear layer's weights are: b is read once, from
/// where it lies.
template <class T>
void multiply_by_dots(const Products<T>& p) {
  const int64_t width =
      std::clamp<int64_t>(round_up(p.n * p.count / available_threads(), 4), 4, 32);
  const int64_t blocks = ceil_div(p.n, width);
  parallel_for(p.count * blocks, grain_for(width * p.k), [&](int64_t begin, int64_t end) {
    const Buffer<T> rows(p.m * p.k);
    const Buffer<T> room(p.b_is_narrow() ? kWidenedColumns * p.k : 0);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t batch = task / blocks;
      const int64_t first = task % blocks * width;
      const Matrix<T> a = p.a(batch);
      const bool packed = a.column_stride == 1 && (p.m == 1 || a.row_stride == p.k);
      for (int64_t i = 0; !packed && (task == begin || first == 0) && i < p.m; ++i) {
        for (int64_t j = 0; j < p.k; ++j) rows[i * p.k + j] = *a.at(i, j).data;
      }

      const int64_t columns = std::min(width, p.n - first);
      T* c = p.c + batch * p.m * p.n + first;
      dot_columns(p, packed ? a.data : rows.data(), batch, first, columns, room.data());
      for (int64_t i = 0; p.bias != nullptr && i < p.m; ++i) {
        for (int64_t j = 0; j < columns; ++j) c[i * p.n + j] += p.bias[first + j];
      }
      p.finish(c, p.m, columns);
    }
  });
}

/// The general case. A task is a block of c, and packs the blocks of b that it needs as it goes,
/// unless they are kept. Half floats never are: their packs would be twice their size.
template <class T>
class TiledProduct {
 public:
  TiledProduct(const Products<T>& p, bool b_is_weight, const TileRoutines<T>& tiles)
      : p_(p),
        tiles_(tiles),
        depth_(even_piece(p.k, kDepthBlock)),
        pack_(b_is_weight && p.count == 1 && !p.b_is_narrow() ? keep_b() : nullptr),
        streams_(pack_ && p.m * p.k <= kDepthBlock * column_block() && p.m <= kKeptRowBlock) {
    share_out();
  }

  void run() const {
    const int64_t panel = routines<T>().panel_width;
    const int64_t panels = ceil_div(p_.n, panel);
    const int64_t down = ceil_div(p_.m, rows_);
    const int64_t widest = ceil_div(panels, across_) * panel;
    parallel_for(p_.count * down * across_, grain_for_products(rows_ * widest * p_.k),
                 [&](int64_t begin, int64_t end) {
                   const Buffer<T> scratch(pack_ ? 0 : Panels<T>::packed_size(depth_, widest));
                   const Buffer<T> room(p_.b_is_narrow() ? depth_ * widest : 0);
                   for (int64_t task = begin; task < end; ++task) {
                     const int64_t row = task % down * rows_;
                     const int64_t share = task / down % across_;
                     const int64_t column = panels * share / across_ * panel;
                     const int64_t stop = std::min(p_.n, panels * (share + 1) / across_ * panel);
                     run_task({task / across_ / down, row, std::min(rows_, p_.m - row), column,
                               stop - column},
                              scratch.data(), room.data());
                   }
                 });
  }

 private:
  /// The rows that are gathered and finished together.
  static constexpr int64_t kGroup = 4 * kTileRows;

  struct Task {
    int64_t batch;
    int64_t row;
    int64_t rows;
    int64_t column;
    int64_t columns;
  };

  /// Tasks side by side each read the same a, and tasks above each other the same b. Of the cuts
  /// that give each thread as many tasks, this finds the one that moves the least.
  void share_out() {
    const int64_t panels = ceil_div(p_.n, routines<T>().panel_width);
    const int64_t threads =
        std::clamp<int64_t>(p_.m * p_.n * p_.k / 100'000, 1, available_threads());
    const int64_t wanted = ceil_div(threads, p_.count);
    const int64_t a_cost = p_.a_view.strides.back() == 1 ? 1 : 3;
    const int64_t b_cost = pack_ ? 1 : 3;
    const int64_t fewest =
        std::min(panels, ceil_div(p_.n, streams_ ? kStreamedColumns : column_block()));
    const int64_t kept_rows = streams_ || p_.k > depth_ ? kKeptRowBlock : kShallowRowBlock;
    const int64_t least_down = ceil_div(p_.m, pack_ ? kept_rows : kRowBlock);
    int64_t best = INT64_MAX;
    for (int64_t across = fewest; across <= std::min(panels, fewest + wanted); ++across) {
      const int64_t down = across * least_down >= 2 * wanted + 1
                               ? least_down
                               : round_up(least_down, wanted / std::gcd(across, wanted));
      const int64_t rows = round_up(ceil_div(p_.m, down), kTileRows);
      const int64_t columns = ceil_div(panels, across) * routines<T>().panel_width;
      // In the time of 16 multiply-adds, for each term.
      const int64_t task = std::min(rows, p_.m) * (columns / 16 + a_cost) + columns * b_cost / 2;
      const int64_t time = task * ceil_div(across * ceil_div(p_.m, rows), wanted);
      if (time >= best) continue;
      best = time;
      across_ = across;
      rows_ = rows;
    }
  }

  /// A kept b is one block of the depth after another, each as panels. This is where the one that
  /// starts at `first` has the panel that starts at `column`.
  [[nodiscard]] Panels<T> kept_block(std::byte* pack, int64_t first, int64_t column) const {
    T* block = reinterpret_cast<T*>(pack) + first / depth_ * Panels<T>::packed_size(depth_, p_.n);
    return Panels<T>::packed(block, depth_, p_.n).at(0, column);
  }

  [[nodiscard]] Pack keep_b() const {
    const int64_t bytes = ceil_div(p_.k, depth_) * Panels<T>::packed_size(depth_, p_.n) * sizeof(T);
    return kept_pack(p_.b_view, {}, bytes, [&](std::byte* memory) {
      const int64_t width = routines<T>().panel_width;
      parallel_for(ceil_div(p_.n, width), grain_for(p_.k * width), [&](int64_t begin, int64_t end) {
        const int64_t column = begin * width;
        for (int64_t first = 0; first < p_.k; first += depth_) {
          kept_block(memory, first, column)
              .fill(p_.b(0).at(first, column), std::min(depth_, p_.k - first),
                    std::min(end * width, p_.n) - column);
        }
      });
    });
  }

  /// One group's share of the kept block that comes after this one.
  [[nodiscard]] Upcoming next_block(const Task& task, int64_t first, int64_t row) const {
    const int64_t next_column = task.column + task.columns;
    const bool goes_down = first + depth_ < p_.k;
    if (!goes_down && next_column == p_.n) return {};
    const Panels<T> next = kept_block(pack_->data(), goes_down ? first + depth_ : 0,
                                      goes_down ? task.column : next_column);
    const int64_t share = depth_ * task.columns * sizeof(T) / ceil_div(task.rows, kGroup);
    return Upcoming::run(next.data, row / kGroup * share, share);
  }

  Panels<T> block_of_b(const Task& task, int64_t first, int64_t depth, T* scratch, T* room) const {
    if (pack_) return kept_block(pack_->data(), first, task.column);
    const Matrix<T> b =
        p_.b_is_narrow() ? p_.widened_b(task.batch, first, task.column, depth, task.columns, room)
                         : p_.b(task.batch).at(first, task.column);
    // A single strip would read the packed copy only once.
    if (task.rows <= kTileRows && b.column_stride == 1 && task.columns % routines<T>().lanes == 0) {
      return Panels<T>::in_place(b);
    }
    const auto panels = Panels<T>::packed(scratch, depth, task.columns);
    panels.fill(b, depth, task.columns);
    return panels;
  }

  void run_task(const Task& task, T* scratch, T* room) const {
    alignas(64) std::array<T, kGroup * kDepthBlock> gathered;
    std::array<const T*, kGroup> a_rows;
    std::array<T*, kGroup> c_rows;
    T* c = p_.c + (task.batch * p_.m + task.row) * p_.n;
    const Matrix<T> all_of_a = p_.a(task.batch);
    const bool cold = p_.m * p_.k > kDepthBlock * column_block();

    for (int64_t first = 0; first == 0 || first < p_.k; first += depth_) {
      const Segment segment{0, std::min(depth_, p_.k - first)};
      const bool ends = first + depth_ >= p_.k;
      const Panels<T> b = block_of_b(task, first, segment.length, scratch, room);
      for (int64_t row = 0; row < task.rows; row += kGroup) {
        const int64_t rows = std::min(kGroup, task.rows - row);
        Matrix<T> a = all_of_a.at(task.row + row, first);
        Upcoming upcoming = streams_ ? next_block(task, first, row) : Upcoming();
        const int64_t cold_row_stride = cold && a.column_stride == 1 ? a.row_stride : 0;
        if (a.column_stride != 1) {
          if (a.row_stride == 1) upcoming = next_columns(a, segment.length);
          a = gather(a, rows, segment.length, gathered.data());
        }
        for (int64_t i = 0; i < rows; ++i) {
          a_rows[i] = a.at(i, 0).data;
          c_rows[i] = c + (row + i) * p_.n;
        }
        BlockProduct<T>{std::span(a_rows).first(rows),
                        {&segment, 1},
                        1,
                        b,
                        c_rows.data(),
                        task.column,
                        task.columns,
                        p_.bias,
                        first > 0,
                        cold_row_stride,
                        tiles_,
                        upcoming,
                        ends ? p_.finish.bytes_to_residual() : 0}
            .run();
        if (ends) p_.finish(c_rows[0] + task.column, rows, task.columns);
      }
    }
  }

  /// What the group after this one reads of a transposed a.
  static Upcoming next_columns(const Matrix<T>& a, int64_t depth) {
    const auto next = reinterpret_cast<std::uintptr_t>(a.data) + kGroup * sizeof(T);
    const int64_t stride = a.column_stride * sizeof(T);
    return {next, next + 64, depth * stride, stride};
  }

  // Read in place, a transposed a would take a cache line for each term, for each panel.
  static Matrix<T> gather(const Matrix<T>& a, int64_t rows, int64_t depth, T* to) {
    if (a.row_stride == 1) {
      routines<T>().transpose(to, depth, a.data, a.column_stride, depth, rows);
    } else {
      for (int64_t i = 0; i < rows; ++i) {
        for (int64_t j = 0; j < depth; ++j) to[i * depth + j] = *a.at(i, j).data;
      }
    }
    return {to, depth, 1};
  }

  const Products<T>& p_;
  const TileRoutines<T>& tiles_;
  int64_t depth_;
  Pack pack_;
  /// Whether all of a stays in the cache, while one narrow block of b after another comes from
  /// memory.
  bool streams_;
  /// The tasks across c, and the rows in each.
  int64_t across_ = 0;
  int64_t rows_ = 0;
};

}  // namespace

void run(const kernel::Gemm& gemm, const Operands& operands) {
  if (multiplies_pairs(operands)) {
    const Pairs a(operands.in(0), -1);
    const Pairs b(operands.in(1), -2);
    const std::array inputs{a.view(), b.view(), operands.in(2), operands.in(3), operands.in(4)};
    const Products<float> products(gemm, {operands.outputs, inputs});
    TiledProduct<float>(products, gemm.b_is_weight, target().pair_tile).run();
    return;
  }
  visit_working_type(operands.out().dtype, [&]<class T>(T) {
    const Products<T> products(gemm, operands);
    if constexpr (!std::floating_point<T>) {
      multiply_plainly(products, operands.in(3).as<T>());
    } else if (products.m <= kMostDotRows && products.b_lies_by_columns()) {
      multiply_by_dots(products);
    } else {
      TiledProduct<T>(products, gemm.b_is_weight, routines<T>().tile).run();
    }
  });
}

}  // namespace wick::cpu
