// The kernels that generate values: ranges, and random numbers from the counter-based Philox
// generator, with the same counters as on the CPU. A permutation is the CPU's Fisher-Yates shuffle,
// computed in parallel by sorting its swaps.
#include <bit>

#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"
#include "kernel/draws.hpp"
#include "kernel/rejection_draws.hpp"

namespace wick::gpu {
namespace {

using kernel::Random;

template <class T>
struct RangeBody {
  WICK_DEVICE void operator()(int64_t i) const {
    const bool backward = has_end && i >= count / 2;
    y.set(i, formulas::AddScaled::apply(backward ? end : start,
                                        convert<T>(backward ? i + 1 - count : i), step));
  }

  Memory y;
  int64_t count;
  T start;
  T step;
  T end;
  /// If set, the second half is counted back from `end`, so that the last element is exactly `end`.
  bool has_end;
};

/// The seed and the offset of the generator. In a CUDA graph they are read from device memory,
/// through `live`, so that each replay draws new numbers.
struct Source {
  [[nodiscard]] WICK_DEVICE std::uint64_t seed() const {
    return live != nullptr ? live[0] : given_seed;
  }
  [[nodiscard]] WICK_DEVICE std::uint64_t offset() const {
    return given_offset + (live != nullptr ? live[1] : 0);
  }

  std::uint64_t given_seed;
  std::uint64_t given_offset;
  const std::uint64_t* live;
};

/// Each thread turns one Philox block into two or four values.
template <class T, class Draw>
struct RandomBody {
  WICK_DEVICE void operator()(int64_t block) const {
    constexpr int kDraws = kernel::kDrawsPerBlock<T>;
    const int64_t left = count - block * kDraws;
    y.store(block * kDraws, 1, left < kDraws ? static_cast<int>(left) : kDraws,
            draw(kernel::philox(source.seed(), source.offset() + block)));
  }

  Memory y;
  int64_t count;
  Source source;
  Draw draw;
};

template <class T, class Draw>
void fill(Queue& queue, const View& y, const Source& source, const Draw& draw) {
  launch(queue, ceil_div(y.count, kernel::kDrawsPerBlock<T>),
         RandomBody<T, Draw>{y, y.count, source, draw});
}

struct RejectionBody {
  WICK_DEVICE void operator()(int64_t i) const {
    y.set(i, draw(parameters.get<double>(i), source.seed(), source.offset() + i));
  }

  Memory y;
  Memory parameters;
  Source source;
  kernel::RejectionDraw draw;
};

/// Lists each step of the shuffle, keyed by the position that it swaps with.
struct ListSteps {
  WICK_DEVICE void operator()(int64_t step) const {
    steps.keys[step] = kernel::shuffle_position(source.seed(), source.offset(), step);
    steps.values[step] = step;
  }

  driver::Pairs steps;
  Source source;
};

/// Finds one element of the permutation, from the steps sorted by position. Step i writes i to its
/// random position, so a position ends up with the last step that chose it. If none did, it holds
/// what its own step moved there, and the search repeats from where that came from, among earlier
/// steps. That takes two rounds on average.
struct TraceSteps {
  WICK_DEVICE void operator()(int64_t thread) const {
    int64_t position = thread;
    for (int64_t before = count;;) {
      const int64_t found = first_from(position, before) - 1;
      const std::uint64_t key = position;
      if (found >= 0 && sorted.keys[found] == key) {
        y.set(thread, sorted.values[found]);
        return;
      }
      before = position;
      position = kernel::shuffle_position(source.seed(), source.offset(), position);
    }
  }

  /// A binary search for the first entry that is not less than (position, step).
  [[nodiscard]] WICK_DEVICE int64_t first_from(int64_t position, int64_t step) const {
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
      const int64_t middle = low + (high - low) / 2;
      const auto key = static_cast<int64_t>(sorted.keys[middle]);
      if (key < position || (key == position && sorted.values[middle] < step)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  Memory y;
  int64_t count;
  driver::Pairs sorted;
  Source source;
};

void fill_permutation(Queue& queue, const View& y, const Source& source) {
  const driver::Pairs steps = queue.scratch_pairs(y.count);
  const driver::Pairs sorted = queue.scratch_pairs(y.count);
  launch(queue, y.count, ListSteps{steps, source});
  driver::sort(queue, sorted, steps, y.count, std::bit_width(static_cast<std::uint64_t>(y.count)));
  launch(queue, y.count, TraceSteps{y, y.count, sorted, source});
}

}  // namespace

void run(Queue& queue, const kernel::Range& range, const Operands& operands) {
  const View& y = operands.out();
  visit_number(promote_types(range.start.dtype(), range.step.dtype()), [&]<class T>(T) {
    // A scalar's dtype is never float32.
    if constexpr (!std::same_as<T, float>) {
      launch(queue, y.count,
             RangeBody<T>{y, y.count, scalar_as<T>(range.start), scalar_as<T>(range.step),
                          scalar_as<T>(range.end.value_or(0)), range.end.has_value()});
    }
  });
}

void run(Queue& queue, const Random& random, const Operands& operands) {
  const View& y = operands.out();
  const Source source{random.seed, random.offset, operands.in().as<std::uint64_t>()};
  if (random.kind >= Random::Kind::Gamma) {
    launch(queue, y.count, RejectionBody{y, operands.in(1), source, kernel::RejectionDraw(random)});
  } else if (random.kind == Random::Kind::Permutation) {
    fill_permutation(queue, y, source);
  } else if (random.kind == Random::Kind::Integer) {
    fill<int64_t>(queue, y, source, kernel::IntegerDraws(random));
  } else {
    visit_float(y.dtype, [&]<class T>(T) {
      fill<T>(queue, y, source, kernel::FloatDraws<T>(random, y.dtype));
    });
  }
}

}  // namespace wick::gpu
