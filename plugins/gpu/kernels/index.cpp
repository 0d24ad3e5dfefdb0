// Gather, scatter and the `Require` check. Gather has one thread for each output element.
//
// Scatter is deterministic: each element gets its updates in index order, as on the CPU. Atomic
// additions would give different bits on each run, and would round half floats after every update.
// So either one thread walks each whole line along the axis, or the updates are sorted by
// destination and reduced by segment. A pass before that checks every index, so that a bad one
// leaves the target unchanged.
#include <bit>

#include "gpu/kernels/elements.hpp"
#include "gpu/kernels/faults.hpp"
#include "gpu/kernels/walk.hpp"
#include "gpu/staging.hpp"
#include "kernel/combining.hpp"

namespace wick::gpu {
namespace {

/// Resolves indices. The walk's three operands are the dense tensor, the index, and the tensor that
/// is indexed.
struct Indexed {
  /// The offset in the indexed tensor. If the index is out of range, it reports a fault and returns
  /// -1.
  [[nodiscard]] WICK_DEVICE int64_t follow(const Walk::Offsets& offsets,
                                           int64_t further = 0) const {
    const int64_t position = index[offsets[1] + further];
    return check_index(faults, position, size) ? offsets[2] + position * stride : -1;
  }

  Walk walk;
  const int64_t* index;
  int64_t size;
  int64_t stride;
  Faults faults;
};

/// Calls `launch(indexed)` to cover the elements of `dense`, leaving out the dimension `skipped`.
template <class Launch>
void cover(Queue& queue, const View& dense, const View& index, const View& x, int64_t axis,
           int64_t skipped, const Launch& launch) {
  // The index gives the position along the axis, so the loop itself must not move along it.
  Shape strides = x.strides;
  strides[axis] = 0;
  const View still = reshaped(x, x.sizes, strides);
  Walk::cover({dense.sizes, std::array{&dense, &index, &still}, skipped}, 1, [&](const Walk& walk) {
    launch(Indexed{walk, index.as<int64_t>(), x.sizes[axis], x.strides[axis], queue.faults()});
  });
}

template <class Raw>
struct GatherBody {
  WICK_DEVICE void operator()(int64_t thread) const {
    const Walk::Offsets offsets = indexed.walk.at(thread).offsets;
    const int64_t at = indexed.follow(offsets);
    y[offsets[0]] = at >= 0 ? x[at] : Raw{};
  }

  Indexed indexed;
  Raw* y;
  const Raw* x;
};

struct ClearFlag {
  WICK_DEVICE void operator()(int64_t /*thread*/) const { *flag = false; }

  bool* flag;
};

/// Sets `refused` if any index is out of range. Threads may race to do so, but all write the same.
struct CheckIndices {
  WICK_DEVICE void operator()(int64_t thread) const {
    if (!check_index(faults, index[walk.at(thread).offsets[0]], size)) *refused = true;
  }

  Walk walk;
  const int64_t* index;
  int64_t size;
  bool* refused;
  Faults faults;
};

/// Returns a flag on the device, which later kernels can read, that says whether an index is bad.
const bool* check_indices(Queue& queue, const View& index, int64_t size) {
  Shape sizes = index.sizes;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (index.strides[dim] == 0) sizes[dim] = 1;
  }
  const View distinct = reshaped(index, sizes, index.strides);
  bool* refused = queue.scratch<bool>(1);
  launch(queue, 1, ClearFlag{refused});
  Walk::cover({distinct.sizes, std::array{&distinct}}, 1, [&](const Walk& walk) {
    launch(queue, walk.threads(),
           CheckIndices{walk, index.as<int64_t>(), size, refused, queue.faults()});
  });
  return refused;
}

/// Each thread applies the updates of one line along the axis. No two lines share a destination.
template <class T>
struct ScatterByLine {
  WICK_DEVICE void operator()(int64_t thread) const {
    if (*refused) return;
    const Walk::Offsets offsets = indexed.walk.at(thread).offsets;
    for (int64_t k = 0; k < length; ++k) {
      const int64_t at = indexed.follow(offsets, k * index_step);
      y.set(at, kernel::combine(kind, y.get<T>(at), terms.get<T>(offsets[0] + k * term_step)));
    }
  }

  kernel::Scatter::Kind kind;
  Indexed indexed;
  const bool* refused;
  Memory y;
  Memory terms;
  int64_t length;
  int64_t index_step;
  int64_t term_step;
};

/// What the kernels of a sorted scatter share. If every line has the same indices, as in an
/// embedding's gradient, `shared` is set and only one line's indices are sorted.
struct SortedScatter {
  Indexed indexed;
  bool shared;
  int64_t count;
  const bool* refused;
};

/// Lists each update, with its destination as the key and its own offset as the value.
struct KeyByDestination {
  WICK_DEVICE void operator()(int64_t thread) const {
    const Walk& walk = plan.indexed.walk;
    const int64_t k = plan.shared ? thread : thread / walk.threads();
    Walk::Offsets offsets = walk.at(plan.shared ? 0 : thread - k * walk.threads()).offsets;
    if (plan.shared) offsets = {0, offsets[1], 0};
    pairs.keys[thread] = *plan.refused ? 0 : plan.indexed.follow(offsets, k * index_step);
    pairs.values[thread] = offsets[0] + k * term_step;
  }

  SortedScatter plan;
  driver::Pairs pairs;
  int64_t index_step;
  int64_t term_step;
};

/// A segmented reduction: the thread at a destination's first update applies all of its updates.
template <class T>
struct ScatterSorted {
  WICK_DEVICE void operator()(int64_t thread) const {
    if (*plan.refused) return;
    const Walk& walk = plan.indexed.walk;
    const int64_t first = plan.shared ? thread / walk.threads() : thread;
    const std::uint64_t key = pairs.keys[first];
    if (first > 0 && pairs.keys[first - 1] == key) return;
    const Walk::Offsets line =
        plan.shared ? walk.at(thread - first * walk.threads()).offsets : Walk::Offsets{};
    const int64_t at = line[2] + static_cast<int64_t>(key);
    T total = y.get<T>(at);
    for (int64_t i = first; i < plan.count && pairs.keys[i] == key; ++i) {
      total = kernel::combine(kind, total, terms.get<T>(line[0] + pairs.values[i]));
    }
    y.set(at, total);
  }

  kernel::Scatter::Kind kind;
  SortedScatter plan;
  driver::Pairs pairs;
  Memory y;
  Memory terms;
};

struct RequireBody {
  WICK_DEVICE void operator()(int64_t /*thread*/) const {
    if (!*condition) report(faults, Fault::Kind::Requirement, 0, 0, message);
  }

  const bool* condition;
  const char* message;
  Faults faults;
};

bool is_the_same_on_each_line(const View& index, int64_t axis) {
  for (int64_t dim = 0; dim < std::ssize(index.sizes); ++dim) {
    if (dim != axis && index.sizes[dim] > 1 && index.strides[dim] != 0) return false;
  }
  return true;
}

template <class Raw>
void gather_as(Queue& queue, const Indexed& indexed, const Operands& operands) {
  launch(queue, indexed.walk.threads(),
         GatherBody<Raw>{indexed, operands.out().as<Raw>(), operands.in(0).as<Raw>()});
}

}  // namespace

void run(Queue& queue, const kernel::Gather& gather, const Operands& operands) {
  const View& y = operands.out();
  cover(queue, y, operands.in(1), operands.in(0), gather.axis, -1, [&](const Indexed& indexed) {
    switch (element_size(y.dtype)) {
      case 1: gather_as<std::uint8_t>(queue, indexed, operands); break;
      case 2: gather_as<std::uint16_t>(queue, indexed, operands); break;
      case 4: gather_as<std::uint32_t>(queue, indexed, operands); break;
      case 8: gather_as<std::uint64_t>(queue, indexed, operands); break;
      default: gather_as<std::array<std::uint64_t, 2>>(queue, indexed, operands); break;
    }
  });
}

void run(Queue& queue, const kernel::Require& require, const Operands& operands) {
  launch(queue, 1, RequireBody{operands.out().as<bool>(), require.message, queue.faults()});
}

void run(Queue& queue, const kernel::Scatter& scatter, const Operands& operands) {
  // Up to this length, or with this many lines, walking each line is faster than sorting.
  constexpr int64_t kShortLine = 32;
  constexpr int64_t kManyLines = 1 << 15;

  const View& y = operands.out();
  const View& index = operands.in(0);
  const View& terms = operands.in(1);
  if (index.count == 0) return;
  const int64_t axis = scatter.axis;
  const int64_t length = index.sizes[axis];
  // Walking a line stores after each update, which would round a half float every time.
  const bool rounds = is_inexact(y.dtype) && accumulator_dtype(y.dtype) != y.dtype;
  const bool shared = is_the_same_on_each_line(index, axis);
  const bool by_line =
      length == 1 || (!rounds && (length <= kShortLine || index.count / length >= kManyLines));
  const bool* refused = check_indices(queue, index, y.sizes[axis]);
  cover(queue, terms, index, y, axis, axis, [&](const Indexed& indexed) {
    visit_number(y.dtype, [&]<class T>(T) {
      const int64_t lines = indexed.walk.threads();
      if (by_line) {
        launch(queue, lines,
               ScatterByLine<T>{scatter.kind, indexed, refused, y, terms, length,
                                index.strides[axis], terms.strides[axis]});
        return;
      }
      const SortedScatter plan{indexed, shared, shared ? length : lines * length, refused};
      const driver::Pairs listed = queue.scratch_pairs(plan.count);
      const driver::Pairs sorted = queue.scratch_pairs(plan.count);
      launch(queue, plan.count,
             KeyByDestination{plan, listed, index.strides[axis], terms.strides[axis]});
      driver::sort(queue, sorted, listed, plan.count,
                   std::bit_width(static_cast<std::uint64_t>(extent(y.sizes, y.strides))));
      launch(queue, lines * length, ScatterSorted<T>{scatter.kind, plan, sorted, y, terms});
    });
  });
}

}  // namespace wick::gpu
