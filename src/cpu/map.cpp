// Elementwise ops, with broadcasting and type promotion. Operands that are flat arrays go straight
// to the formula's routine. Any others are cut into tiles, which tile_formula.hpp computes.
#include <algorithm>

#include "cpu/families.hpp"
#include "cpu/simd/routines.hpp"
#include "cpu/tile_formula.hpp"

namespace wick::cpu {
namespace {

using Inputs = std::array<const void*, kernel::kMaxFormulaInputs>;

/// Whether each operand is a flat array or a single number, and the inputs have the map's dtype.
bool are_flat(const kernel::Map& map, const kernel::LoopPlan& plan, const Operands& operands) {
  const auto has_own_dtype = [&](const View& x) { return x.dtype == map.dtype; };
  return plan[1].size == 1 && plan[0].strides[0] == 1 && std::ranges::max(plan[0].strides) == 1 &&
         std::ranges::all_of(operands.inputs, has_own_dtype);
}

/// Maps operands that `are_flat`. A number is repeated into a buffer, and the routine then takes a
/// block at a time.
void map_flat(MapRoutine routine, const kernel::LoopPlan& plan, const Operands& operands) {
  const View& y = operands.out();
  const int64_t size = element_size(operands.in().dtype);
  const int64_t result_size = element_size(y.dtype);
  const Residence residence = residence_of(operands.inputs);
  parallel_runs(y.count, 1, [&](int64_t first, int64_t count) {
    std::array<BlockBuffer<float>, kernel::kMaxFormulaInputs> repeated;
    const int64_t block = std::min<int64_t>(count, sizeof(repeated[0]) / size);
    Inputs x{};
    std::array<int64_t, kernel::kMaxFormulaInputs> steps{};
    for (std::size_t i = 0; i < operands.inputs.size(); ++i) {
      const std::byte* data = operands.in(i).data;
      const bool is_number = i >= kernel::kMaxFormulaTensors || plan[0].strides[i + 1] == 0;
      if (is_number) target().fill_elements(repeated[i].data(), data, size, block);
      x[i] = is_number ? static_cast<const void*>(repeated[i].data()) : data + first * size;
      steps[i] = is_number ? 0 : block * size;
    }
    for (int64_t at = first;; at += block) {
      routine(y.data + at * result_size, x.data(), std::min(block, first + count - at), residence);
      if (at + block >= first + count) break;
      for (std::size_t i = 0; i < operands.inputs.size(); ++i)
        x[i] = static_cast<const std::byte*>(x[i]) + steps[i];
    }
  });
}

template <class T>
void map_tiles(MapRoutine routine, kernel::LoopPlan& plan, std::size_t tensors,
               const Operands& operands) {
  const View& y = operands.out();
  const Tiling tiling(plan, plan.pair_transposed_loops() ? 32 : kBlockElements, kBlockElements);
  parallel_for(tiling.count(), grain_for(tiling.tile_elements()), [&](int64_t begin, int64_t end) {
    TileFormula<T> formula(routine, operands.inputs);
    BlockBuffer<T> results;
    std::array<Block, kernel::kMaxFormulaTensors> blocks{};
    for (int64_t index = begin; index < end; ++index) {
      const Tiling::Tile tile = tiling[index];
      for (std::size_t i = 0; i < tensors; ++i)
        blocks[i] = tiling.block(tile, i + 1, operands.in(i));
      const Block block = tiling.block(tile, 0, y);
      if (is_usable_in_place<T>(block, y.dtype)) {
        formula(reinterpret_cast<T*>(block.data), block.row_stride,
                std::span(blocks).first(tensors));
      } else {
        formula(results.data(), block.columns, std::span(blocks).first(tensors));
        converter<T>(y.dtype).store(results.data(), block);
      }
    }
  });
}

template <class T>
void map_as(const kernel::Map& map, const Operands& operands) {
  const MapRoutine routine = formula_routine<T>(map.formula);
  const View& y = operands.out();
  const auto is_flat = [&](const View& view) {
    return view.contiguous && view.count == y.count && view.dtype == dtype_of<T>();
  };
  if (is_flat(y) && std::ranges::all_of(operands.inputs, is_flat)) {
    parallel_runs(y.count, 1, [&](int64_t first, int64_t count) {
      Inputs x{};
      for (std::size_t i = 0; i < operands.inputs.size(); ++i)
        x[i] = operands.in(i).as<T>() + first;
      routine(y.as<T>() + first, x.data(), count, residence_of(operands.inputs));
    });
    return;
  }
  const auto tensors = std::min<std::size_t>(operands.inputs.size(), kernel::kMaxFormulaTensors);
  const std::array views{&y, &operands.in(0), &operands.in(1), &operands.in(2)};
  kernel::LoopPlan plan(y.sizes, std::span(views).first(tensors + 1));
  MapRoutine flat = nullptr;
  if (are_flat(map, plan, operands)) {
    const bool needs_no_conversion = map.dtype == dtype_of<T>() && y.dtype == map.dtype;
    flat = needs_no_conversion ? routine : direct_routine(map.formula, map.dtype, y.dtype);
  }
  if (flat != nullptr) {
    map_flat(flat, plan, operands);
  } else {
    map_tiles<T>(routine, plan, tensors, operands);
  }
}

}  // namespace

void run(const kernel::Map& map, const Operands& operands) {
  visit_working_type(map.dtype, [&]<class T>(T) { map_as<T>(map, operands); });
}

}  // namespace wick::cpu
