// Weight prepacking. A weight that is multiplied again and again, as in inference, is packed whole
// once and kept in the pack cache. The pack holds one KC × N block after another, each as panels.
#pragma once

#include <algorithm>

#include "cpu/gemm/prefetch.hpp"
#include "cpu/gemm/problem.hpp"
#include "cpu/gemm/task_grid.hpp"
#include "cpu/pack_cache.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {

template <class T>
class PrepackedWeight {
 public:
  /// A weight that must be widened is never prepacked, because its pack would be larger than
  /// itself.
  PrepackedWeight(const GemmProblem<T>& p, int64_t kc, bool b_is_weight)
      : p_(p),
        kc_(kc),
        pack_(b_is_weight && p.batches == 1 && !p.b_is_narrow() ? find_or_pack() : nullptr) {}

  /// Whether there is a pack. Without one, each task packs its own blocks of B.
  [[nodiscard]] bool is_packed() const { return pack_ != nullptr; }

  /// The KC block that starts at row `k` of B, from the panel that starts at `column`.
  [[nodiscard]] Panels<T> block(int64_t k, int64_t column) const {
    return block_in(pack_->data(), k, column);
  }

  /// Slice number `slice`, out of `slices`, of the block that is needed after the one at `k`. That
  /// is the task's next block along K, or else the first block of the task to its right.
  [[nodiscard]] Prefetch next_block(const GemmTask& task, int64_t k, int64_t slice,
                                    int64_t slices) const {
    const int64_t next_column = task.column + task.columns;
    const bool same_task = k + kc_ < p_.k;
    if (!same_task && next_column == p_.n) return {};
    const Panels<T> next = same_task ? block(k + kc_, task.column) : block(0, next_column);
    const int64_t bytes = kc_ * task.columns * sizeof(T) / slices;
    return Prefetch::range(next.data, slice * bytes, bytes);
  }

 private:
  [[nodiscard]] Panels<T> block_in(std::byte* pack, int64_t k, int64_t column) const {
    T* start = reinterpret_cast<T*>(pack) + k / kc_ * Panels<T>::packed_size(kc_, p_.n);
    return Panels<T>::packed(start, kc_, p_.n).at(0, column);
  }

  [[nodiscard]] Pack find_or_pack() const {
    const int64_t bytes = ceil_div(p_.k, kc_) * Panels<T>::packed_size(kc_, p_.n) * sizeof(T);
    return cached_pack(p_.b_view, /*layout_tag=*/{}, bytes, [&](std::byte* memory) {
      const int64_t nr = routines<T>().nr;
      parallel_for(ceil_div(p_.n, nr), grain_for(p_.k * nr), [&](int64_t begin, int64_t end) {
        const int64_t column = begin * nr;
        for (int64_t k = 0; k < p_.k; k += kc_) {
          block_in(memory, k, column)
              .pack(p_.b(0).at(k, column), std::min(kc_, p_.k - k),
                    std::min(end * nr, p_.n) - column);
        }
      });
    });
  }

  const GemmProblem<T>& p_;
  int64_t kc_;
  Pack pack_;
};

}  // namespace wick::cpu
