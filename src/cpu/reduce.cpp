// Reductions along one axis, perhaps of a formula's results. A long axis is cut into parts, which
// any thread may reduce, and the parts are merged in order. The cut depends only on shapes and
// strides, so the thread count changes no result. reducers.hpp has the arithmetic.
#include <algorithm>
#include <vector>

#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/reducers.hpp"
#include "cpu/tile_formula.hpp"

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
/// An axis that is shorter than this cannot fill vectors well.
constexpr int64_t kShortAxis = 16;

/// The loops of a reduction, which runs in one of two orders. By runs, it reduces one output at a
/// time, with vectors along the axis. By rows, it reduces a tile of outputs together, with vectors
/// across the outputs.
struct Loops {
  Loops(const Reduce& reduce, const Operands& operands)
      : length(operands.in().sizes[reduce.axis]),
        step(operands.in().strides[reduce.axis]),
        second_step(stride_along(operands.in(1), std::ssize(operands.in().sizes) - reduce.axis)),
        plan(operands.in().sizes,
             std::array{&operands.in(), &operands.out(0), &operands.out(1), &operands.in(1)},
             reduce.axis),
        by_runs(suits_runs()),
        width(std::min(plan[0].size, widest_tile())),
        tiling(plan, width, width) {}

  static int64_t stride_along(const View& view, int64_t dim_from_end) {
    const int64_t dim = std::ssize(view.sizes) - dim_from_end;
    return dim < 0 || view.sizes[dim] == 1 ? 0 : view.strides[dim];
  }

  /// Whether the rows are narrow and follow each other in memory, so that they can be folded.
  [[nodiscard]] bool has_dense_rows() const {
    return plan[0].strides[0] == 1 && step == plan[0].size && 2 * step <= kFoldedColumns;
  }

  /// Runs suit an axis that is innermost in memory, unless it is short. Rows need at least 4
  /// outputs side by side, or enough of them to fold.
  [[nodiscard]] bool suits_runs() const {
    if (has_dense_rows() && step > 1 && length >= kFoldedColumns) return false;
    return plan[0].size < 4 || (step < plan[0].strides[0] && length >= kShortAxis);
  }

  [[nodiscard]] int64_t widest_tile() const {
    if (by_runs) return std::min(grain_for(length), kBlockElements);
    // A short, innermost axis is transposed, so a tile must fit in one buffer with all its rows.
    return step < plan[0].strides[0] ? kBlockElements / round_up(length, 4) : kBlockElements;
  }

  int64_t length;
  /// The strides along the axis, of x and of a term's second input.
  int64_t step;
  int64_t second_step;
  /// The loops over the outputs, with the strides of x, the values, the indices and that input.
  kernel::LoopPlan plan;
  bool by_runs;
  /// A tile is this many neighbouring outputs of the innermost loop.
  int64_t width;
  Tiling tiling;
};

/// Gives one thread the elements to reduce, in rows of `T`: in place, or else converted or computed
/// into a buffer.
template <class T>
class Terms {
 public:
  Terms(const Reduce& reduce, const Operands& operands, const Loops& loops)
      : operands_(operands),
        loops_(loops),
        has_formula_(reduce.term.has_value()),
        formula_(reduce.term ? formula_routine<T>(*reduce.term) : nullptr, operands.inputs),
        in_place_(!has_formula_ && operands.in().dtype == dtype_of<T>() &&
                  (loops.by_runs ? loops.step : loops.plan[0].strides[0]) == 1) {}

  /// Whether the input is read where it lies. If not, a block has at most `kBlockElements`.
  [[nodiscard]] bool are_in_place() const { return in_place_; }

  /// The block of `outputs` of a tile from `output` on, and of `count` positions along the axis
  /// from `first` on. Returns its start, and the stride of its rows.
  std::pair<const T*, int64_t> read(const Tiling::Tile& tile, int64_t output, int64_t outputs,
                                    int64_t first, int64_t count) {
    const auto block_of = [&](const View& view, int place, int64_t step) {
      const int64_t across = loops_.plan[0].strides[place];
      std::byte* data = view.data + (tile.offsets[place] + output * across + first * step) *
                                        element_size(view.dtype);
      return loops_.by_runs ? Block{data, outputs, across, count, step}
                            : Block{data, count, step, outputs, across};
    };
    const Block x = block_of(operands_.in(), 0, loops_.step);
    if (in_place_) return {reinterpret_cast<const T*>(x.data), x.row_stride};
    if (!has_formula_) {
      converter<T>(operands_.in().dtype).load(buffer_.data(), x);
    } else if (operands_.in(1).present) {
      formula_(buffer_.data(), x.columns,
               std::array{x, block_of(operands_.in(1), 3, loops_.second_step)});
    } else {
      formula_(buffer_.data(), x.columns, {&x, 1});
    }
    return {buffer_.data(), x.columns};
  }

 private:
  const Operands& operands_;
  const Loops& loops_;
  bool has_formula_;
  TileFormula<T> formula_;
  bool in_place_;
  BlockBuffer<T> buffer_;
};

template <class T, class Reducer>
class Reduction {
 public:
  Reduction(const Reduce& reduce, const Operands& operands, const Loops& loops)
      : reduce_(reduce), operands_(operands), loops_(loops) {}

  void run() const {
    const Tiling& tiling = loops_.tiling;
    const int64_t length = loops_.length;
    const int64_t width = loops_.width;
    const int64_t tiles = tiling.count();
    const int64_t wanted =
        std::min(ceil_div(length * width, kPartElements), ceil_div(kMostParts, tiles));
    const int64_t part_length =
        round_up(ceil_div(length, std::max<int64_t>(wanted, 1)), kBlockRows);
    if (part_length >= length) {
      parallel_for(tiles, grain_for(length * width), [&](int64_t begin, int64_t end) {
        Terms<T> terms(reduce_, operands_, loops_);
        BlockBuffer<State> states;
        for (int64_t index = begin; index < end; ++index) {
          const Tiling::Tile tile = tiling[index];
          reduce_part(states.data(), terms, tile, 0, length);
          write(states.data(), tile);
        }
      });
      return;
    }

    const int64_t parts = ceil_div(length, part_length);
    const Buffer<State> states(parts * tiles * width);
    parallel_for(parts * tiles, 1, [&](int64_t begin, int64_t end) {
      Terms<T> terms(reduce_, operands_, loops_);
      for (int64_t task = begin; task < end; ++task) {
        const int64_t first = task / tiles * part_length;
        reduce_part(&states[task * width], terms, tiling[task % tiles], first,
                    std::min(first + part_length, length));
      }
    });
    parallel_for(tiles, grain_for(parts * width), [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        const Tiling::Tile tile = tiling[index];
        State* merged = &states[index * width];
        for (int64_t part = 1; part < parts; ++part) {
          const State* later = merged + part * tiles * width;
          for (int64_t c = 0; c < tile.columns; ++c) Reducer::merge(merged[c], later[c]);
        }
        write(merged, tile);
      }
    });
  }

 private:
  using State = typename Reducer::State;

  [[gnu::noinline]] void reduce_part(State* states, Terms<T>& terms, const Tiling::Tile& tile,
                                     int64_t begin, int64_t end) const {
    const int64_t outputs = tile.columns;
    std::fill_n(states, outputs, Reducer::start());
    if (loops_.by_runs) {
      const int64_t run =
          std::min(end - begin, terms.are_in_place() ? Reducer::kLongestRun : kBlockElements);
      const int64_t most_runs = terms.are_in_place() ? outputs : kBlockElements / run;
      for (int64_t output = 0; output < outputs; output += most_runs) {
        const int64_t runs = std::min(most_runs, outputs - output);
        for (int64_t first = begin; first < end; first += run) {
          const int64_t count = std::min(run, end - first);
          const auto [x, stride] = terms.read(tile, output, runs, first, count);
          Reducer::add_runs(states + output, x, stride, runs, count, first);
        }
      }
      return;
    }
    const int64_t block_rows =
        kBlockRows * (loops_.has_dense_rows() ? kFoldedColumns / outputs : 1);
    // A buffer takes a few rows of a part of the tile, rather than one row of it all, because each
    // block's results must be merged into the states.
    constexpr int64_t kLeastRows = 8;
    const int64_t most_outputs =
        terms.are_in_place()
            ? outputs
            : std::min(outputs, kBlockElements / std::min(end - begin, kLeastRows));
    const int64_t most_rows =
        terms.are_in_place() ? block_rows : std::min(block_rows, kBlockElements / most_outputs);
    for (int64_t first = begin; first < end; first += most_rows) {
      const int64_t rows = std::min(most_rows, end - first);
      for (int64_t output = 0; output < outputs; output += most_outputs) {
        const int64_t columns = std::min(most_outputs, outputs - output);
        const auto [x, stride] = terms.read(tile, output, columns, first, rows);
        Reducer::add_rows(states + output, x, stride, rows, columns, first);
      }
    }
  }

  [[gnu::noinline]] void write(const State* states, const Tiling::Tile& tile) const {
    if (const View& values = operands_.out(0); values.present) {
      BlockBuffer<T> buffer;
      const int64_t divisor = reduce_.divisor;
      for (int64_t c = 0; c < tile.columns; ++c)
        buffer.data()[c] = Reducer::value(states[c], divisor);
      converter<T>(values.dtype).store(buffer.data(), loops_.tiling.block(tile, 1, values));
    }
    if (operands_.out(1).present) {
      int64_t* indices = operands_.out(1).as<int64_t>() + tile.offsets[2];
      const int64_t stride = loops_.plan[0].strides[2];
      for (int64_t c = 0; c < tile.columns; ++c) indices[c * stride] = Reducer::index(states[c]);
    }
  }

  const Reduce& reduce_;
  const Operands& operands_;
  const Loops& loops_;
};

/// A view of complex numbers as real ones, with a last dimension for the two parts.
class RealParts : detail::Pinned {
 public:
  explicit RealParts(const View& complex)
      : sizes_(complex.sizes.begin(), complex.sizes.end()), view_(complex) {
    for (const int64_t stride : complex.strides) strides_.push_back(2 * stride);
    sizes_.push_back(2);
    strides_.push_back(1);
    view_.sizes = sizes_;
    view_.strides = strides_;
    view_.count *= 2;
    view_.dtype = real_dtype(complex.dtype);
  }

  [[nodiscard]] std::span<const View> operand() const { return {&view_, 1}; }

 private:
  std::vector<int64_t> sizes_;
  std::vector<int64_t> strides_;
  View view_;
};

}  // namespace

void run(const Reduce& reduce, const Operands& operands) {
  if (is_complex(operands.in().dtype)) {
    run(reduce, {RealParts(operands.out()).operand(), RealParts(operands.in()).operand()});
    return;
  }
  const Loops loops(reduce, operands);
  visit_real(operands.in().dtype, [&]<class T>(T) {
    using enum Reduce::Kind;
    const auto reduce_by = [&]<class Reducer>(Reducer) {
      Reduction<T, Reducer>(reduce, operands, loops).run();
    };
    const bool with_indices = operands.out(1).present;
    if (reduce.kind == Sum) {
      reduce_by(Fold<T, Sum>());
    } else if (reduce.kind == Max) {
      with_indices ? reduce_by(Winner<T, Max>()) : reduce_by(Fold<T, Max>());
    } else if (reduce.kind == Min) {
      with_indices ? reduce_by(Winner<T, Min>()) : reduce_by(Fold<T, Min>());
    } else if constexpr (std::floating_point<T>) {
      reduce_by(Fold<T, Product>());
    }
  });
}

}  // namespace wick::cpu
