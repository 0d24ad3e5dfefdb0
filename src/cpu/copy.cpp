// Strided copies, with broadcasting and casts. The copy is cut into tiles. When an operand is
// transposed the tiles are square, as in a cache-blocked transpose, so both sides use whole lines.
#include <algorithm>
#include <cstring>

#include "cpu/families.hpp"
#include "cpu/raw_element.hpp"
#include "cpu/simd/routines.hpp"
#include "cpu/tiling.hpp"

namespace wick::cpu {
namespace {

// Elements move by `memcpy`, which the compiler vectorises where it would not an array's copy.
template <class Raw>
void copy_block(Block to, Block from) {
  // A loop of two or three turns would cost more than its copies, so the longer side goes inside.
  if (to.columns < 8 && to.rows > to.columns) {
    for (Block* block : {&to, &from})
      *block = {block->data, block->columns, block->column_stride, block->rows, block->row_stride};
  }
  const Target& simd = target();
  const int64_t columns = to.columns;
  const int64_t y_step = to.column_stride;
  const int64_t x_step = from.column_stride;
  for (int64_t row = 0; row < to.rows; ++row) {
    auto* y = reinterpret_cast<Raw*>(to.data) + row * to.row_stride;
    const auto* x = reinterpret_cast<const Raw*>(from.data) + row * from.row_stride;
    if (y_step == 1 && x_step == 1) {
      simd.copy_bytes(y, x, columns * sizeof(Raw));
    } else if (y_step == 1 && x_step == 0) {
      simd.fill_elements(y, x, sizeof(Raw), columns);
    } else if (y_step == 1 && x_step == -1) {
      for (int64_t i = 0; i < columns; ++i) std::memcpy(y + i, x - i, sizeof(Raw));
    } else if (y_step == 1 && x_step == 2) {
      for (int64_t i = 0; i < columns; ++i) std::memcpy(y + i, x + 2 * i, sizeof(Raw));
    } else {
#pragma GCC unroll 4
      for (int64_t i = 0; i < columns; ++i) y[i * y_step] = x[i * x_step];
    }
  }
}

// With a stride that is a power of two, a tile's rows all map to the same few cache sets. So the
// tile is transposed into a dense buffer, and then written out one row at a time.
void transpose_block(const Block& to, const Block& from, float* buffer) {
  routines<float>().transpose(buffer, to.columns, reinterpret_cast<const float*>(from.data),
                              from.column_stride, from.columns, from.rows);
  const Block packed{reinterpret_cast<std::byte*>(buffer), to.rows, to.columns, to.columns, 1};
  copy_block<float>(to, packed);
}

}  // namespace

void run(const kernel::Copy& copy, const Operands& operands) {
  const View& y = operands.out();
  View x = operands.in();
  Shape strides;
  if (copy.flipped != 0) {
    // A view's strides are never negative, but the loops below do not depend on that.
    strides = x.strides;
    for (std::size_t dim = 0; dim < strides.size(); ++dim) {
      if ((copy.flipped >> dim & 1U) == 0) continue;
      x.data += (x.sizes[dim] - 1) * strides[dim] * element_size(x.dtype);
      strides[dim] = -strides[dim];
    }
    x.strides = strides;
  }
  kernel::LoopPlan plan(y.sizes, std::array<const View*, 2>{&y, &x});
  const bool transposed = plan.pair_transposed_loops();

  if (x.dtype != y.dtype) {
    const Tiling tiling(plan, transposed ? 32 : kBlockElements, kBlockElements);
    // As an int64, a large uint64 would be negative.
    const bool via_double = x.dtype == DType::UInt64 && is_inexact(y.dtype);
    visit_working_type(via_double ? DType::Float64 : x.dtype, [&]<class T>(T) {
      tiling.for_each([&](const Tiling::Tile& tile) {
        BlockBuffer<T> buffer;
        converter<T>(x.dtype).load(buffer.data(), tiling.block(tile, 1, x));
        converter<T>(y.dtype).store(buffer.data(), tiling.block(tile, 0, y));
      });
    });
    return;
  }

  // A 64 × 64 tile of float32 takes 16 KB, which fits in L1.
  constexpr int64_t kSide = 64;
  // A short side leaves room for a longer one.
  const int64_t columns = kSide * kSide / (transposed ? std::min(plan[1].size, kSide) : 1);
  const Tiling tiling(plan, columns, kSide * kSide);
  if (transposed && x.dtype == DType::Float32 && plan[1].strides[1] == 1 && plan[0].size >= 8 &&
      plan[1].size >= 4) {
    tiling.for_each([&](const Tiling::Tile& tile) {
      alignas(64) std::array<float, kSide * kSide> buffer;
      transpose_block(tiling.block(tile, 0, y), tiling.block(tile, 1, x), buffer.data());
    });
    return;
  }
  visit_raw_element(element_size(x.dtype), [&]<class Raw>(Raw) {
    tiling.for_each([&](const Tiling::Tile& tile) {
      copy_block<Raw>(tiling.block(tile, 0, y), tiling.block(tile, 1, x));
    });
  });
}

}  // namespace wick::cpu
