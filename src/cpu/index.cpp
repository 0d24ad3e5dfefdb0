// Gather and scatter along one axis, with bounds checks, and the `Require` check. Scatter uses no
// atomics: threads split the other dimensions, so each element gets its updates in index order.
#include <cstring>

#include "cpu/check_index.hpp"
#include "cpu/families.hpp"
#include "cpu/raw_element.hpp"
#include "cpu/tiling.hpp"
#include "kernel/combining.hpp"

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

  Tiling(plan, 4096, 4096).for_each([&](const Tiling::Tile& tile) {
    for (int64_t row = 0; row < tile.rows; ++row) {
      Raw* to = y.as<Raw>() + tile.offsets[0] + row * plan[1].strides[0];
      const Raw* from = x.as<Raw>() + tile.offsets[1] + row * plan[1].strides[1];
      const int64_t* at = index.as<int64_t>() + tile.offsets[2] + row * plan[1].strides[2];
      if (steps == LoopPlan::Offsets{1, 1, 0}) {
        check_index(*at, size);
        std::memcpy(to, from + *at * axis_stride, tile.columns * sizeof(Raw));
        continue;
      }
      gather_run(to, from, at, tile.columns, steps, size, axis_stride);
    }
  });
}

template <class T, class Combine>
void scatter_as(int64_t axis, const Operands& operands, const Combine& combine) {
  const View& y = operands.out();
  const View& index = operands.in(0);
  const View& source = operands.in(1);
  const LoopPlan plan(index.sizes, std::array{&y, &index, &source}, axis);
  const LoopPlan::Offsets steps = plan[0].strides;
  const int64_t length = index.sizes[axis];
  // When one index moves a whole row, as in an embedding's gradient, wider tiles read it less
  // often.
  const bool by_rows = steps == LoopPlan::Offsets{1, 0, 1};
  const Tiling tiling(plan, by_rows ? 128 : 64, by_rows ? 128 : 64);
  const auto for_each_run = [&](const auto& body) {
    parallel_for(tiling.count(), grain_for(length * tiling.tile_elements()),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t number = begin; number < end; ++number) {
                     const Tiling::Tile tile = tiling[number];
                     for (int64_t row = 0; row < tile.rows; ++row) {
                       const auto offset = [&](int i) {
                         return tile.offsets[i] + row * plan[1].strides[i];
                       };
                       for (int64_t k = 0; k < length; ++k) {
                         body(y.as<T>() + offset(0),
                              index.as<int64_t>() + offset(1) + k * index.strides[axis],
                              source.as<T>() + offset(2) + k * source.strides[axis], tile.columns);
                       }
                     }
                   }
                 });
  };

  // All indices are checked first, so that a bad one leaves y unchanged.
  for_each_run([&](T* /*to*/, const int64_t* at, const T* /*from*/, int64_t count) {
    for (int64_t i = 0; i < (steps[1] == 0 ? 1 : count); ++i)
      check_index(at[i * steps[1]], y.sizes[axis]);
  });
  for_each_run([&](T* to, const int64_t* at, const T* from, int64_t count) {
    if (by_rows) {
      T* row = to + *at * y.strides[axis];
      std::transform(row, row + count, from, row, combine);
      return;
    }
    for (int64_t i = 0; i < count; ++i) {
      T& element = to[i * steps[0] + at[i * steps[1]] * y.strides[axis]];
      element = combine(element, from[i * steps[2]]);
    }
  });
}

}  // namespace

void run(const kernel::Gather& gather, const Operands& operands) {
  visit_raw_element(operands.out().dtype, [&]<class Raw>(Raw) {
    gather_as<Raw>(gather.axis, operands.out(), operands.in(0), operands.in(1));
  });
}

void run(const kernel::Require& require, const Operands& operands) {
  if (!*operands.out().as<bool>()) fail(ErrorKind::Value, "{}", require.message);
}

void run(const kernel::Scatter& scatter, const Operands& operands) {
  using Kind = kernel::Scatter::Kind;
  if (operands.in(0).count == 0) return;
  if (scatter.kind == Kind::Assign) {
    visit_raw_element(operands.out().dtype, [&]<class Raw>(Raw) {
      scatter_as<Raw>(scatter.axis, operands, [](Raw /*element*/, Raw term) { return term; });
    });
    return;
  }
  visit_working_type(operands.out().dtype, [&]<class T>(T) {
    if (std::same_as<T, float> && scatter.kind == Kind::Add) {
      scatter_as<float>(scatter.axis, operands, std::plus<>());
    } else {
      scatter_as<T>(scatter.axis, operands, [kind = scatter.kind](T element, T term) {
        return kernel::combine(kind, element, term);
      });
    }
  });
}

}  // namespace wick::cpu
