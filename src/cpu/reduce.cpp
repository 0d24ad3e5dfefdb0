// Sum, max and min along one axis, with argmax and argmin. A long axis is cut into parts, which any
// thread may reduce, and the parts are merged in order. The cut depends only on shapes and strides,
// so the thread count changes no result.
//
// Sums use blocked summation: short blocks are added in the working type, and for float32, the
// blocks' sums are added in double.
#include <algorithm>
#include <vector>

#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/simd/routines.hpp"
#include "cpu/tiling.hpp"
#include "kernel/formulas.hpp"

namespace wick::cpu {
namespace {

using kernel::Reduce;

/// The rows that are added in the working type before their sum joins the total. It bounds the
/// error.
constexpr int64_t kBlockRows = 64;
/// An axis is cut so that each part reads about this many elements, over all outputs of its tile.
constexpr int64_t kPartElements = 1 << 16;
/// The cut stops at about this many tasks in all. The number is fixed, because the thread count
/// must not affect the order of additions.
constexpr int64_t kMostParts = 256;

template <class T>
struct Sum {
  using Wide = std::conditional_t<std::same_as<T, float>, double, T>;
  using State = Wide;
  /// The most elements in one call to `add_run`, when they are read in place. The float32 routine
  /// can take more because it sums in short blocks itself.
  static constexpr int64_t kLongestRun =
      std::same_as<T, float> ? 16 * kBlockElements : kBlockElements;

  static State start() { return 0; }
  static void merge(State& total, const State& part) {
    total = kernel::formulas::Add::apply(total, part);
  }

  static void add_run(State& total, const T* x, int64_t count, int64_t /*first*/) {
    T block = 0;
    if constexpr (std::floating_point<T>) {
      block = routines<T>().sum(x, count);
    } else {
      for (int64_t i = 0; i < count; ++i) merge(block, x[i]);
    }
    merge(total, block);
  }

  static void add_rows(State* totals, const T* x, int64_t stride, int64_t rows, int64_t columns,
                       int64_t /*first*/) {
    BlockBuffer<T> buffer;
    T* sums = buffer.data();
    if constexpr (std::floating_point<T>) {
      routines<T>().sum_columns(sums, x, stride, rows, columns);
    } else {
      std::fill_n(sums, columns, T(0));
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t c = 0; c < columns; ++c) merge(sums[c], x[row * stride + c]);
      }
    }
    for (int64_t c = 0; c < columns; ++c) merge(totals[c], sums[c]);
  }

  static T value(const State& total, const Reduce& reduce) {
    return static_cast<T>(reduce.divisor == 1
                              ? total
                              : total / static_cast<Wide>(static_cast<double>(reduce.divisor)));
  }
  static int64_t index(const State& /*total*/) { return 0; }
};

template <class T, bool Largest>
struct Extreme {
  struct State {
    T value;
    int64_t index;
  };

  static constexpr int64_t kLongestRun = kBlockElements;

  static State start() { return {0, -1}; }

  // A tie goes to the earlier element. NaN beats every number, and the first NaN is kept.
  static bool improves(T value, const State& best) {
    if (best.index < 0) return true;
    return !kernel::formulas::is_nan(best.value) &&
           !(Largest ? value <= best.value : value >= best.value);
  }

  static void merge(State& best, const State& part) {
    if (part.index >= 0 && improves(part.value, best)) best = part;
  }

  static void add_run(State& best, const T* x, int64_t count, int64_t first) {
    if constexpr (std::floating_point<T>) {
      const T value = Largest ? routines<T>().max(x, count) : routines<T>().min(x, count);
      if (!improves(value, best)) return;
      const T* found = std::isnan(value) ? std::find_if(x, x + count, kernel::formulas::is_nan<T>)
                                         : std::find(x, x + count, value);
      best = {*found, first + (found - x)};
    } else {
      for (int64_t i = 0; i < count; ++i) merge(best, {x[i], first + i});
    }
  }

  static void add_rows(State* bests, const T* x, int64_t stride, int64_t rows, int64_t columns,
                       int64_t first) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t c = 0; c < columns; ++c) merge(bests[c], {x[row * stride + c], first + row});
    }
  }

  static T value(const State& best, const Reduce& /*reduce*/) { return best.value; }
  static int64_t index(const State& best) { return best.index; }
};

/// Runs a `Reducer` in one of two orders. By runs, it reduces one output at a time, with vectors
/// along the axis. By rows, it reduces a tile of outputs together, with vectors across the outputs.
/// `plan_` has the loops over the outputs, innermost first, with the strides of x, the values and
/// the indices. A tile is `width_` neighbouring outputs of the innermost loop.
template <class T, class Reducer>
class Reduction {
 public:
  Reduction(const Reduce& reduce, const Operands& operands)
      : reduce_(reduce),
        x_(operands.in()),
        values_(operands.out(0)),
        indices_(operands.out(1)),
        length_(x_.sizes[reduce.axis]),
        step_(x_.strides[reduce.axis]),
        plan_(x_.sizes, std::array{&x_, &values_, &indices_}, reduce.axis),
        // Runs suit an axis that is innermost in memory, unless it is too short to fill a vector.
        // Rows need at least 4 outputs side by side.
        by_runs_(plan_[0].size < 4 || (step_ < plan_[0].strides[0] && length_ >= 16)),
        width_(std::min(plan_[0].size,
                        by_runs_ ? std::min(grain_for(length_), kBlockElements) : kBlockElements)),
        tiling_(plan_, width_, width_) {}

  void run() const {
    const int64_t tiles = tiling_.count();
    const int64_t wanted =
        std::min(ceil_div(length_ * width_, kPartElements), ceil_div(kMostParts, tiles));
    const int64_t part_length =
        round_up(ceil_div(length_, std::max<int64_t>(wanted, 1)), kBlockRows);
    if (part_length >= length_) {
      parallel_for(tiles, grain_for(length_ * width_), [&](int64_t begin, int64_t end) {
        BlockBuffer<State> states;
        for (int64_t tile = begin; tile < end; ++tile) {
          reduce_part(states.data(), tiling_[tile], 0, length_);
          write(states.data(), tiling_[tile]);
        }
      });
      return;
    }

    const int64_t parts = ceil_div(length_, part_length);
    const Buffer<State> states(parts * tiles * width_);
    parallel_for(parts * tiles, 1, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t first = task / tiles * part_length;
        reduce_part(&states[task * width_], tiling_[task % tiles], first,
                    std::min(first + part_length, length_));
      }
    });
    parallel_for(tiles, grain_for(parts * width_), [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        const Tiling::Tile tile = tiling_[index];
        State* merged = &states[index * width_];
        for (int64_t part = 1; part < parts; ++part) {
          const State* later = merged + part * tiles * width_;
          for (int64_t c = 0; c < tile.columns; ++c) Reducer::merge(merged[c], later[c]);
        }
        write(merged, tile);
      }
    });
  }

 private:
  using State = typename Reducer::State;

  void reduce_part(State* states, const Tiling::Tile& tile, int64_t begin, int64_t end) const {
    const Block start = tiling_.block(tile, 0, x_);
    const int64_t columns = tile.columns;
    const int64_t size = element_size(x_.dtype);
    const bool direct = x_.dtype == dtype_of<T>() && (by_runs_ ? step_ : start.column_stride) == 1;
    BlockBuffer<T> buffer;
    const auto fetch = [&](const Block& block) -> const T* {
      if (direct) return reinterpret_cast<const T*>(block.data);
      converter<T>(x_.dtype).load(buffer.data(), block);
      return buffer.data();
    };

    std::fill_n(states, columns, Reducer::start());
    if (by_runs_) {
      const int64_t run = direct ? Reducer::kLongestRun : kBlockElements;
      for (int64_t c = 0; c < columns; ++c) {
        for (int64_t first = begin; first < end; first += run) {
          const int64_t count = std::min(run, end - first);
          std::byte* data = start.data + (c * start.column_stride + first * step_) * size;
          Reducer::add_run(states[c], fetch({data, 1, 0, count, step_}), count, first);
        }
      }
      return;
    }
    const int64_t most_rows = direct ? kBlockRows : std::min(kBlockRows, kBlockElements / width_);
    for (int64_t first = begin; first < end; first += most_rows) {
      const int64_t rows = std::min(most_rows, end - first);
      const T* x =
          fetch({start.data + first * step_ * size, rows, step_, columns, start.column_stride});
      Reducer::add_rows(states, x, direct ? step_ : columns, rows, columns, first);
    }
  }

  void write(const State* states, const Tiling::Tile& tile) const {
    if (values_.present) {
      BlockBuffer<T> buffer;
      for (int64_t c = 0; c < tile.columns; ++c)
        buffer.data()[c] = Reducer::value(states[c], reduce_);
      converter<T>(values_.dtype).store(buffer.data(), tiling_.block(tile, 1, values_));
    }
    if (indices_.present) {
      int64_t* indices = indices_.as<int64_t>() + tile.offsets[2];
      for (int64_t c = 0; c < tile.columns; ++c)
        indices[c * plan_[0].strides[2]] = Reducer::index(states[c]);
    }
  }

  const Reduce& reduce_;
  const View& x_;
  const View& values_;
  const View& indices_;
  int64_t length_;
  int64_t step_;
  kernel::LoopPlan plan_;
  /// If set, each output reduces its own run along the axis. Otherwise a tile of outputs advances
  /// together, one row at a time.
  bool by_runs_;
  /// The outputs in a tile.
  int64_t width_;
  Tiling tiling_;
};

}  // namespace

void run(const Reduce& reduce, const Operands& operands) {
  visit_working_type(operands.in().dtype, [&]<class T>(T) {
    if (reduce.kind == Reduce::Kind::Sum) {
      Reduction<T, Sum<T>>(reduce, operands).run();
    } else if constexpr (!std::same_as<T, Complex>) {
      if (reduce.kind == Reduce::Kind::Max) {
        Reduction<T, Extreme<T, true>>(reduce, operands).run();
      } else {
        Reduction<T, Extreme<T, false>>(reduce, operands).run();
      }
    }
  });
}

}  // namespace wick::cpu
