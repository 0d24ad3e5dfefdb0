// Scatter along one axis. It uses no atomics: each element of the result belongs to one task, which
// gives it its updates in index order.
#include <algorithm>

#include "cpu/check_index.hpp"
#include "cpu/families.hpp"
#include "cpu/formula_routines.hpp"
#include "cpu/raw_element.hpp"
#include "cpu/simd/routines.hpp"
#include "cpu/tiling.hpp"
#include "kernel/combining.hpp"

namespace wick::cpu {
namespace {

using kernel::LoopPlan;
using Kind = kernel::Scatter::Kind;

/// Checks all indices before any is used, so that a bad one leaves the result unchanged.
void check_indices(const View& index, int64_t size) {
  Shape distinct = index.sizes;
  for (std::size_t dim = 0; dim < distinct.size(); ++dim) {
    if (index.strides[dim] == 0) distinct[dim] = 1;
  }
  const LoopPlan plan(distinct, std::array{&index});
  Tiling(plan, 4096, 4096).for_each([&](const Tiling::Tile& tile) {
    const int64_t step = plan[0].strides[0];
    for (int64_t row = 0; row < tile.rows; ++row) {
      const int64_t* at = index.as<int64_t>() + tile.offsets[0] + row * plan[1].strides[0];
      // The sign bit is set by an index below 0 or above the last. This form is vectorised.
      std::uint64_t signs = 0;
      for (int64_t i = 0; i < tile.columns; ++i) {
        const auto position = static_cast<std::uint64_t>(at[i * step]);
        signs |= position | (static_cast<std::uint64_t>(size - 1) - position);
      }
      for (int64_t i = 0; signs >> 63U != 0 && i < tile.columns; ++i)
        check_index(at[i * step], size);
    }
  });
}

/// The plan's loops are over the lines along the axis, with the strides of y, the index and the
/// source.
struct Lines {
  Lines(int64_t axis, const Operands& operands)
      : y(operands.out()),
        index(operands.in(0)),
        source(operands.in(1)),
        plan(index.sizes, std::array{&y, &index, &source}, axis),
        length(index.sizes[axis]),
        size(y.sizes[axis]),
        along{y.strides[axis], index.strides[axis], source.strides[axis]} {}

  /// Whether each index moves a contiguous row, as in an embedding's gradient.
  [[nodiscard]] bool move_rows() const {
    return plan[0].strides == LoopPlan::Offsets{1, 0, 1} && plan[0].size >= 8;
  }

  const View& y;
  const View& index;
  const View& source;
  LoopPlan plan;
  int64_t length;
  /// The positions of y along the axis.
  int64_t size;
  LoopPlan::Offsets along;
};

/// Updates whole rows by a formula's routine, or overwrites them if that is null. If the rows are
/// too narrow to share out, each task takes a range of the destinations instead, and skips the
/// indices outside it.
void scatter_rows(const Lines& lines, MapRoutine combine) {
  const Tiling tiling(lines.plan, kBlockElements, std::min(lines.plan[0].size, kBlockElements));
  const int64_t work = lines.length * tiling.tile_elements();
  const int64_t ranges = std::min(ceil_div(available_threads(), tiling.count()),
                                  ceil_div(lines.length, grain_for(tiling.tile_elements())));
  const int64_t element = element_size(lines.y.dtype);
  parallel_for(tiling.count() * ranges, grain_for(work), [&](int64_t begin, int64_t end) {
    // The indices in range are listed a batch at a time, which takes no unpredictable branch.
    constexpr int64_t kBatch = 256;
    constexpr int64_t kAhead = 4;
    std::array<int64_t, kBatch> own;
    for (int64_t task = begin; task < end; ++task) {
      const Tiling::Tile tile = tiling[task / ranges];
      const int64_t low = lines.size / ranges * (task % ranges);
      const int64_t high = task % ranges == ranges - 1 ? lines.size : low + lines.size / ranges;
      const int64_t* at = lines.index.as<int64_t>() + tile.offsets[1];
      const auto row_of = [&](int64_t k) {
        return lines.y.data + (tile.offsets[0] + at[k * lines.along[1]] * lines.along[0]) * element;
      };
      const auto terms_of = [&](int64_t k) {
        return lines.source.data + (tile.offsets[2] + k * lines.along[2]) * element;
      };
      for (int64_t first = 0; first < lines.length; first += kBatch) {
        int64_t count = 0;
        for (int64_t k = first; k < std::min(first + kBatch, lines.length); ++k) {
          const int64_t position = at[k * lines.along[1]];
          own[count] = k;
          count += int64_t{position >= low} & int64_t{position < high};
        }
        for (int64_t i = 0; i < count; ++i) {
          const int64_t later = own[std::min(i + kAhead, count - 1)];
          prefetch_row(row_of(later), tile.columns * element);
          prefetch_row(terms_of(later), tile.columns * element);
          std::byte* row = row_of(own[i]);
          if (combine != nullptr) {
            combine(row, std::array<const void*, 2>{row, terms_of(own[i])}.data(), tile.columns,
                    Residence::Cache);
          } else {
            target().copy_bytes(row, terms_of(own[i]), tile.columns * element);
          }
        }
      }
    }
  });
}

// The arguments are passed by value because a store of bytes may alias anything, which would force
// the compiler to reload them.
template <class T, class Combine>
void scatter_run(T* to, const int64_t* at, const T* from, int64_t count, LoopPlan::Offsets steps,
                 int64_t axis_stride, Combine combine) {
  for (int64_t i = 0; i < count; ++i) {
    T& element = to[i * steps[0] + at[i * steps[1]] * axis_stride];
    element = combine(element, from[i * steps[2]]);
  }
}

/// Updates single elements. It finishes one line at a time if the axis is innermost in y, and
/// otherwise advances a tile of lines together.
template <class T, class Combine>
void scatter_elements(const Lines& lines, const Combine& combine) {
  const LoopPlan& plan = lines.plan;
  const bool by_lines = plan[0].size < 4 || lines.along[0] < plan[0].strides[0];
  const int64_t width = by_lines ? std::min<int64_t>(grain_for(lines.length), 256) : 256;
  const Tiling tiling(plan, width, std::min(plan[0].size, width));
  const LoopPlan::Offsets inner =
      by_lines ? LoopPlan::Offsets{0, lines.along[1], lines.along[2]} : plan[0].strides;
  const LoopPlan::Offsets outer =
      by_lines ? plan[0].strides : LoopPlan::Offsets{0, lines.along[1], lines.along[2]};
  parallel_for(tiling.count(), grain_for(lines.length * tiling.tile_elements()),
               [&](int64_t begin, int64_t end) {
                 for (int64_t number = begin; number < end; ++number) {
                   const Tiling::Tile tile = tiling[number];
                   for (int64_t i = 0; i < (by_lines ? tile.columns : lines.length); ++i) {
                     scatter_run(lines.y.as<T>() + tile.offsets[0] + i * outer[0],
                                 lines.index.as<int64_t>() + tile.offsets[1] + i * outer[1],
                                 lines.source.as<T>() + tile.offsets[2] + i * outer[2],
                                 by_lines ? lines.length : tile.columns, inner, lines.along[0],
                                 combine);
                   }
                 }
               });
}

template <class T>
void combine_elements(const Lines& lines, Kind kind) {
  // With the kind as a constant, the loop has no branch on it. Only the commonest are worth the
  // code.
  if (kind == Kind::Add) {
    scatter_elements<T>(
        lines, [](T element, T term) { return kernel::combine(Kind::Add, element, term); });
  } else if (std::same_as<T, float> && kind == Kind::Max) {
    // The formula would branch on the comparison, and be mispredicted. This is one instruction.
    scatter_elements<float>(lines, [](float element, float term) {
      return (element < term ? term : element) + (std::isnan(term) ? term : -0.0F);
    });
  } else if (std::same_as<T, float> && kind == Kind::Min) {
    scatter_elements<float>(lines, [](float element, float term) {
      return (element > term ? term : element) + (std::isnan(term) ? term : -0.0F);
    });
  } else {
    scatter_elements<T>(lines,
                        [kind](T element, T term) { return kernel::combine(kind, element, term); });
  }
}

kernel::Formula formula_of(Kind kind) {
  using kernel::Formula;
  if (kind == Kind::Add) return Formula::Add;
  if (kind == Kind::Multiply) return Formula::Mul;
  return kind == Kind::Max ? Formula::Maximum : Formula::Minimum;
}

}  // namespace

void run(const kernel::Scatter& scatter, const Operands& operands) {
  if (operands.in(0).count == 0) return;
  const Lines lines(scatter.axis, operands);
  check_indices(lines.index, lines.size);
  const DType dtype = lines.y.dtype;
  if (scatter.kind != Kind::Assign) {
    visit_working_type(dtype, [&]<class T>(T) {
      if (!lines.move_rows()) return combine_elements<T>(lines, scatter.kind);
      scatter_rows(lines, formula_routine<T>(formula_of(scatter.kind)));
    });
  } else if (lines.move_rows()) {
    scatter_rows(lines, nullptr);
  } else {
    visit_raw_element(element_size(dtype), [&]<class Raw>(Raw) {
      scatter_elements<Raw>(lines, [](Raw /*element*/, Raw term) { return term; });
    });
  }
}

}  // namespace wick::cpu
