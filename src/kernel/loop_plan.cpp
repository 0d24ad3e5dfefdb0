// Dimension reordering and coalescing, as in PyTorch's TensorIterator: the loops are sorted by
// stride, and neighbours that are contiguous in every operand are merged.
#include "kernel/loop_plan.hpp"

#include <algorithm>

namespace wick::kernel {
namespace {

int64_t broadcast_stride(const View& view, int64_t dim_from_end) {
  const int64_t dim = std::ssize(view.sizes) - dim_from_end;
  return dim < 0 || view.sizes[dim] == 1 ? 0 : view.strides[dim];
}

// Whether loop `a` belongs inside `b`. The first operand with two different, nonzero strides
// decides.
bool nests_inside(const LoopPlan::Loop& a, const LoopPlan::Loop& b) {
  for (int i = 0; i < LoopPlan::kMaxViews; ++i) {
    if (a.strides[i] != 0 && b.strides[i] != 0 && a.strides[i] != b.strides[i]) {
      return a.strides[i] < b.strides[i];
    }
  }
  return false;
}

}  // namespace

LoopPlan::LoopPlan(Sizes shape, std::span<const View* const> views, int64_t skipped) {
  const int64_t rank = std::ssize(shape);
  for (int64_t dim = rank - 1; dim >= 0; --dim) {
    if (shape[dim] == 1 || dim == skipped) continue;
    Loop loop{shape[dim], {}};
    for (std::size_t i = 0; i < views.size(); ++i) {
      loop.strides[i] = broadcast_stride(*views[i], rank - dim);
    }
    int position = depth_++;
    for (; position > 0 && nests_inside(loop, loops_[position - 1]); --position) {
      loops_[position] = loops_[position - 1];
    }
    loops_[position] = loop;
  }
  merge_loops();
  while (depth_ < 2) loops_[depth_++] = {1, {}};
}

void LoopPlan::merge_loops() {
  int last = 0;
  for (int loop = 1; loop < depth_; ++loop) {
    Loop& inner = loops_[last];
    const bool continues =
        std::equal(inner.strides.begin(), inner.strides.end(), loops_[loop].strides.begin(),
                   [&](int64_t stride, int64_t outer) { return stride * inner.size == outer; });
    if (continues) {
      inner.size *= loops_[loop].size;
    } else {
      loops_[++last] = loops_[loop];
    }
  }
  depth_ = std::min(depth_, last + 1);
}

int64_t LoopPlan::turns_from(int first) const {
  int64_t turns = 1;
  for (int loop = first; loop < depth_; ++loop) turns *= loops_[loop].size;
  return turns;
}

bool LoopPlan::pair_transposed_loops() {
  for (int i = 0; i < kMaxViews; ++i) {
    if (loops_[0].strides[i] <= 1) continue;
    for (int loop = 1; loop < depth_; ++loop) {
      if (loops_[loop].strides[i] != 1) continue;
      std::rotate(loops_.begin() + 1, loops_.begin() + loop, loops_.begin() + loop + 1);
      return true;
    }
  }
  return false;
}

}  // namespace wick::kernel
