// Elementwise ops, with broadcasting and type promotion. Every formula is a loop over contiguous
// arrays of one type. Operands that are not like that go through small buffers, a tile at a time.
#include <algorithm>

#include "cpu/families.hpp"
#include "cpu/formula_routines.hpp"
#include "cpu/tiling.hpp"

namespace wick::cpu {
namespace {

template <class T>
using Inputs = std::array<const T*, kernel::kMaxFormulaInputs>;

/// Presents an input's tiles as contiguous arrays of `T`: in place if possible, or else converted
/// into a buffer.
template <class T>
class Reader {
 public:
  const T* read(const Block& block, DType dtype) {
    if (dtype == dtype_of<T>() && is_packed(block)) return reinterpret_cast<const T*>(block.data);
    // A broadcast input repeats the same tile, which need not be converted again.
    if (block.data != held_.data || block.rows != held_.rows || block.columns != held_.columns) {
      converter<T>(dtype).load(buffer_.data(), block);
      held_ = block;
    }
    return buffer_.data();
  }

 private:
  Block held_{};
  BlockBuffer<T> buffer_;
};

template <class T>
void map_strided(MapRoutine<T> routine, const Operands& operands) {
  const View& y = operands.out();
  const int inputs = static_cast<int>(operands.inputs.size());
  std::array<const View*, kernel::LoopPlan::kMaxViews> views{&y};
  for (int i = 0; i < inputs; ++i) views[i + 1] = &operands.in(i);
  kernel::LoopPlan plan(y.sizes, std::span(views).first(inputs + 1));
  const Tiling tiling(plan, plan.pair_transposed_loops() ? 32 : kBlockElements, kBlockElements);

  parallel_for(tiling.count(), grain_for(tiling.tile_elements()), [&](int64_t begin, int64_t end) {
    std::array<Reader<T>, kernel::kMaxFormulaInputs> readers;
    BlockBuffer<T> results;
    for (int64_t index = begin; index < end; ++index) {
      const Tiling::Tile tile = tiling[index];
      Inputs<T> x{};
      for (int i = 0; i < inputs; ++i) {
        x[i] = readers[i].read(tiling.block(tile, i + 1, operands.in(i)), operands.in(i).dtype);
      }
      const Block block = tiling.block(tile, 0, y);
      const bool direct = y.dtype == dtype_of<T>() && is_packed(block);
      routine(direct ? reinterpret_cast<T*>(block.data) : results.data(), x.data(),
              tile.rows * tile.columns);
      if (!direct) converter<T>(y.dtype).store(results.data(), block);
    }
  });
}

template <class T>
void map_as(const kernel::Map& map, const Operands& operands) {
  const MapRoutine<T> routine = formula_routine<T>(map.formula);
  const View& y = operands.out();
  const auto is_flat = [&](const View& view) {
    return view.contiguous && view.count == y.count && view.dtype == dtype_of<T>();
  };
  if (!is_flat(y) || !std::ranges::all_of(operands.inputs, is_flat)) {
    map_strided(routine, operands);
    return;
  }
  parallel_runs(y.count, 1, [&](int64_t first, int64_t count) {
    Inputs<T> x{};
    for (std::size_t i = 0; i < operands.inputs.size(); ++i) x[i] = operands.in(i).as<T>() + first;
    routine(y.as<T>() + first, x.data(), count);
  });
}

}  // namespace

void run(const kernel::Map& map, const Operands& operands) {
  visit_working_type(map.dtype, [&]<class T>(T) { map_as<T>(map, operands); });
}

}  // namespace wick::cpu
