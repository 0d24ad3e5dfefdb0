// Tree ensembles, by predicated traversal (VPred): several walks advance in lockstep, and a step is
// a comparison and an addition. So no branch depends on one row's path, and the walks' cache misses
// overlap. The lanes are rows on one tree, or trees on one row if there are few rows. Either way, a
// row's votes are combined in the order of the trees.
#include "kernel/forest.hpp"

#include <array>
#include <atomic>

#include "base/thread_state.hpp"
#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {
namespace {

using namespace kernel::forest;
using Kind = kernel::Forest::Kind;

/// A block of rows goes through one tree after another. Many rows share each node that is fetched,
/// and these limits keep their keys and scores in L2.
constexpr int64_t kBlockKeyBytes = 128 << 10;
constexpr int64_t kBlockTiles = 256;
/// A few microseconds of work, which is worth another thread.
constexpr int64_t kTaskSteps = 1 << 13;
/// About a millisecond of work.
constexpr int64_t kStepsBetweenChecks = 1 << 20;

/// Only the calling thread can see a cancellation, so it tells the others through `stopped`.
class Pacer {
 public:
  explicit Pacer(std::atomic<bool>& stopped) : stopped_(stopped) {}

  /// Counts work, and returns whether to go on.
  bool allows(int64_t steps) {
    steps_ += steps;
    if (steps_ >= kStepsBetweenChecks) check();
    return !stopped_.load(std::memory_order_relaxed);
  }

 private:
  void check() try {
    steps_ = 0;
    check_cancellation();
  } catch (...) {
    stopped_ = true;
    throw;
  }

  std::atomic<bool>& stopped_;
  int64_t steps_ = 0;
};

template <class T>
class Ensemble {
 public:
  Ensemble(Kind kind, const Operands& operands)
      : kind_(kind),
        x_(operands.in(0)),
        nodes_(operands.in(1).as<W>()),
        trees_(operands.in(2).as<W>()),
        columns_(operands.in(3).as<W>()),
        members_(operands.in(4).as<W>()),
        votes_(operands.in(5).as<W>()),
        scores_(operands.out().as<T>()),
        targets_(operands.out().sizes[1]),
        tree_count_(operands.in(2).count / kTreeWords),
        tile_keys_(operands.in(3).count / kColumnWords * kLanes) {
    for (int64_t tree = 0; tree < tree_count_; ++tree) row_steps_ += depth_of(tree) + 1;
  }

  void run() {
    const int64_t rows = x_.sizes[0];
    // NaN stands for a target with no vote yet, as `fmin` and `fmax` pass over it.
    const T none = kind_ == Kind::Sum ? 0 : std::numeric_limits<T>::quiet_NaN();
    const std::span scores(scores_, rows * targets_);
    std::ranges::fill(scores, none);
    const int64_t tiles = rows / kLanes;
    const int64_t block =
        std::clamp<int64_t>(kBlockKeyBytes / (tile_keys_ * sizeof(W)), 1, kBlockTiles);
    // With a range for each thread at least, blocks are as large as they can be.
    const int64_t blocks = std::min(tiles, round_up(ceil_div(tiles, block), available_threads()));
    const int64_t steps = row_steps_ * kLanes * (tiles / std::max<int64_t>(blocks, 1));
    parallel_for(blocks, ceil_div(kTaskSteps, steps + 1), [&](int64_t begin, int64_t end) {
      Pacer pacer(stopped_);
      for (int64_t i = begin; i < end; ++i)
        score_tiles(tiles * i / blocks, tiles * (i + 1) / blocks, pacer);
    });
    for (int64_t row = tiles * kLanes; row < rows; ++row) score_row(row);
    if (kind_ != Kind::Sum) std::ranges::replace_if(scores, [](T y) { return std::isnan(y); }, 0);
  }

 private:
  using W = Word<T>;
  using Lanes = std::array<W, kLanes>;

  [[nodiscard]] W root_of(int64_t tree) const { return trees_[tree * kTreeWords + kRoot]; }
  [[nodiscard]] int64_t depth_of(int64_t tree) const { return trees_[tree * kTreeWords + kDepth]; }

  /// Writes the keys of `Rows` rows into the first lanes of a tile, which is [columns, kLanes].
  template <int Rows>
  void make_keys(W* keys, int64_t first_row) const {
    const int64_t stride = x_.strides[0];
    const W* column = columns_;
    for (const W* end = keys + tile_keys_; keys != end; keys += kLanes, column += kColumnWords) {
      const T* x = x_.as<T>() + first_row * stride + column[kFeature] * x_.strides[1];
      std::array<W, Rows> own;
      for (int i = 0; i < Rows; ++i) own[i] = key_of(x[i * stride], column[kNanKey]);
      std::array<W, Rows> bits{};
      for (W bit = 0; bit < column[kMemberCount]; ++bit) {
        const W member = members_[column[kFirstMember] + bit];
        for (int i = 0; i < Rows; ++i) bits[i] |= static_cast<W>(own[i] == member) << bit;
      }
      std::ranges::copy(column[kMemberCount] == 0 ? own : bits, keys);
    }
  }

  /// Takes each lane to its leaf. With a `KeyStride` of 0, all lanes read the keys of one row.
  template <int KeyStride>
  [[gnu::always_inline]] void walk(Lanes& lanes, const W* keys, int64_t depth) const {
    const W* nodes = nodes_;
    // Each step that is not at a leaf lowers an offset, so an unchanged sum ends the walk.
    for (std::uint64_t before = 0; depth > 0; --depth) {
      std::uint64_t sum = 0;
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        const W* node = nodes + lanes[i];
        const W key = (keys + i * KeyStride)[node[kColumn]];
        lanes[i] = node[kNext] + static_cast<W>((key & node[kMask]) > node[kBound]);
        sum += lanes[i];
      }
      if (std::exchange(before, sum) == sum) break;
    }
  }

  [[gnu::always_inline]] void count_votes(T* scores, W leaf) const {
    for (const W* vote = votes_ + (nodes_ + leaf)[kBound];; vote += kVoteWords) {
      T& score = scores[vote[kTag] / 2];
      const T weight = std::bit_cast<T>(vote[kWeight]);
      score = kind_ == Kind::Sum ? score + weight : extreme(score, weight);
      if (vote[kTag] % 2 == 0) return;
    }
  }

  [[gnu::noinline, gnu::cold, gnu::pure]] T extreme(T a, T b) const {
    return kind_ == Kind::Min ? std::fmin(a, b) : std::fmax(a, b);
  }

  void score_tiles(int64_t first, int64_t end, Pacer& pacer) const {
    const Buffer<W> keys((end - first) * tile_keys_);
    for (int64_t tile = first; tile < end; ++tile)
      make_keys<kLanes>(&keys[(tile - first) * tile_keys_], tile * kLanes);
    for (int64_t tree = 0; tree < tree_count_; ++tree) {
      if (!pacer.allows((depth_of(tree) + 1) * (end - first) * kLanes)) return;
      score_tree(tree, keys.data(), end - first, scores_ + first * kLanes * targets_);
    }
  }

  /// It stands alone so that the lanes get registers.
  [[gnu::noinline]] void score_tree(int64_t tree, const W* keys, int64_t tiles, T* scores) const {
    for (; tiles > 0; --tiles, keys += tile_keys_) {
      Lanes lanes;
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) lanes[i] = root_of(tree);
      walk<1>(lanes, keys, depth_of(tree));
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i, scores += targets_) count_votes(scores, lanes[i]);
    }
  }

  void score_row(int64_t row) {
    const int64_t groups = ceil_div(tree_count_, kLanes);
    const Buffer<W> memory(tile_keys_ + groups * kLanes);
    W* keys = memory.data();
    W* leaves = keys + tile_keys_;
    make_keys<1>(keys, row);
    const int64_t grain = ceil_div(kTaskSteps * groups + 1, row_steps_ + 1);
    parallel_for(groups, grain, [&](int64_t begin, int64_t end) {
      Pacer pacer(stopped_);
      for (int64_t first = begin * kLanes; first < end * kLanes; first += kLanes) {
        Lanes lanes;
        int64_t depth = 0;
#pragma GCC unroll 16
        for (int i = 0; i < kLanes; ++i) {
          const int64_t tree = std::min(first + i, tree_count_ - 1);
          lanes[i] = root_of(tree);
          depth = std::max(depth, depth_of(tree));
        }
        if (!pacer.allows(depth * kLanes)) return;
        walk<0>(lanes, keys, depth);
#pragma GCC unroll 16
        for (int i = 0; i < kLanes; ++i) leaves[first + i] = lanes[i];
      }
    });
    for (int64_t tree = 0; tree < tree_count_; ++tree)
      count_votes(scores_ + row * targets_, leaves[tree]);
  }

  Kind kind_;
  const View& x_;
  const W* nodes_;
  const W* trees_;
  const W* columns_;
  const W* members_;
  const W* votes_;
  T* scores_;
  int64_t targets_;
  int64_t tree_count_;
  int64_t tile_keys_;
  /// The most steps that one row takes, with one more for each tree's votes.
  int64_t row_steps_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

void run(const kernel::Forest& forest, const Operands& operands) {
  if (operands.in().dtype == DType::Float64) {
    Ensemble<double>(forest.kind, operands).run();
  } else {
    Ensemble<float>(forest.kind, operands).run();
  }
}

}  // namespace wick::cpu
