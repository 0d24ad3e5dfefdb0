// Stable argsort and top-k of each row, as a segmented sort made of two radix sorts: all elements
// are sorted together by value, and then stably by row. Searchsorted is a binary search in each
// thread.
#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"
#include "kernel/ordering.hpp"

namespace wick::gpu {
namespace {

template <class T>
struct KeyByValue {
  WICK_DEVICE void operator()(int64_t thread) const {
    const kernel::SortKey<T> key = kernel::sort_key(x[thread]);
    pairs.keys[thread] = descending ? ~key : key;
    pairs.values[thread] = thread;
  }

  driver::Pairs pairs;
  const T* x;
  bool descending;
};

struct KeyByRow {
  WICK_DEVICE void operator()(int64_t thread) const {
    pairs.keys[thread] = pairs.values[thread] / length;
  }

  driver::Pairs pairs;
  int64_t length;
};

struct ListPositions {
  WICK_DEVICE void operator()(int64_t thread) const {
    const int64_t row = thread / wanted;
    indices[thread] = offsets[row * length + thread - row * wanted] - row * length;
  }

  int64_t* indices;
  const int64_t* offsets;
  int64_t length;
  int64_t wanted;
};

template <class T>
struct SearchBody {
  WICK_DEVICE void operator()(int64_t thread) const {
    positions[thread] =
        kernel::rank_among(sorted + thread / row_values * length, length, values[thread], right);
  }

  int64_t* positions;
  const T* sorted;
  const T* values;
  int64_t length;
  int64_t row_values;
  /// Whether a value goes after the elements that equal it, instead of before them.
  bool right;
};

}  // namespace

void run(Queue& queue, const kernel::Sort& sort, const Operands& operands) {
  const View& x = operands.in();
  const View& indices = operands.out();
  driver::Pairs spare = queue.scratch_pairs(x.count);
  driver::Pairs sorted = queue.scratch_pairs(x.count);
  visit_real(x.dtype, [&]<class T>(T) {
    launch(queue, x.count, KeyByValue<T>{spare, x.as<T>(), sort.descending});
    driver::sort(queue, sorted, spare, x.count, 8 * sizeof(T));
  });
  if (x.sizes[0] > 1) {
    launch(queue, x.count, KeyByRow{sorted, x.sizes[1]});
    std::swap(spare, sorted);
    driver::sort(queue, sorted, spare, x.count,
                 std::bit_width(static_cast<std::uint64_t>(x.sizes[0] - 1)));
  }
  launch(queue, indices.count,
         ListPositions{indices.as<int64_t>(), sorted.values, x.sizes[1], indices.sizes[1]});
}

void run(Queue& queue, const kernel::Search& search, const Operands& operands) {
  const View& sorted = operands.in(0);
  const View& values = operands.in(1);
  visit_real(sorted.dtype, [&]<class T>(T) {
    launch(queue, values.count,
           SearchBody<T>{operands.out().as<int64_t>(), sorted.as<T>(), values.as<T>(),
                         sorted.sizes[1], values.sizes[1], search.right});
  });
}

}  // namespace wick::gpu
