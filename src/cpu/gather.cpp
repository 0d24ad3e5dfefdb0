// Gather along one axis, with bounds checks, and the `Require` check.
#include "cpu/check_index.hpp"
#include "cpu/families.hpp"
#include "cpu/raw_element.hpp"
#include "cpu/simd/routines.hpp"
#include "cpu/tiling.hpp"

namespace wick::cpu {
namespace {

using kernel::LoopPlan;

// The arguments are passed by value because a store of bytes may alias anything, which would force
// the compiler to reload them.
template <class Raw>
void gather_run(Raw* to, const Raw* from, const int64_t* at, int64_t count, LoopPlan::Offsets steps,
                int64_t size, int64_t axis_stride) {
  for (; count > 0; --count, to += steps[0], from += steps[1], at += steps[2]) {
    const int64_t position = *at;
    check_index(position, size);
    *to = from[position * axis_stride];
  }
}

/// Like `gather_run`, where each index moves a contiguous row of the tile.
template <class Raw>
void gather_rows(Raw* to, const Raw* from, const int64_t* at, Tiling::Tile tile,
                 LoopPlan::Offsets steps, int64_t size, int64_t axis_stride) {
  constexpr int64_t kAhead = 4;
  const auto copy_bytes = target().copy_bytes;
  const int64_t bytes = tile.columns * sizeof(Raw);
  for (int64_t row = 0; row < tile.rows; ++row) check_index(at[row * steps[2]], size);
  const auto source = [=](int64_t row) {
    return from + row * steps[1] + at[row * steps[2]] * axis_stride;
  };
  for (int64_t row = 0; row < tile.rows; ++row) {
    if (row + kAhead < tile.rows) prefetch_row(source(row + kAhead), bytes);
    copy_bytes(to + row * steps[0], source(row), bytes);
  }
}

template <class Raw>
void gather_as(int64_t axis, const View& y, const View& x, const View& index) {
  // The index gives the position along the axis, so the loop itself must not move along it.
  Shape strides = x.strides;
  const int64_t axis_stride = std::exchange(strides[axis], 0);
  View source = x;
  source.strides = strides;
  const LoopPlan plan(y.sizes, std::array<const View*, 3>{&y, &source, &index});
  const LoopPlan::Offsets steps = plan[0].strides;
  const int64_t size = x.sizes[axis];

  const LoopPlan::Offsets row_steps = plan[1].strides;
  const bool moves_rows = steps == LoopPlan::Offsets{1, 1, 0};

  Tiling(plan, 4096, 4096).for_each([&](const Tiling::Tile& tile) {
    Raw* to = y.as<Raw>() + tile.offsets[0];
    const Raw* from = x.as<Raw>() + tile.offsets[1];
    const int64_t* at = index.as<int64_t>() + tile.offsets[2];
    if (moves_rows) return gather_rows(to, from, at, tile, row_steps, size, axis_stride);
    for (int64_t row = 0; row < tile.rows; ++row) {
      gather_run(to + row * row_steps[0], from + row * row_steps[1], at + row * row_steps[2],
                 tile.columns, steps, size, axis_stride);
    }
  });
}

}  // namespace

void run(const kernel::Gather& gather, const Operands& operands) {
  visit_raw_element(element_size(operands.out().dtype), [&]<class Raw>(Raw) {
    gather_as<Raw>(gather.axis, operands.out(), operands.in(0), operands.in(1));
  });
}

void run(const kernel::Require& require, const Operands& operands) {
  if (!*operands.out().as<bool>()) fail(ErrorKind::Value, "{}", require.message);
}

}  // namespace wick::cpu
