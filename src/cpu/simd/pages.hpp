// The SIMD routines that read and write the pages of a KV cache, in any of its dtypes.
#pragma once

#include <wick/dtype.hpp>

#include <cstddef>
#include <cstdint>

namespace wick::cpu {

/// c[rows, columns] += a[rows, depth] × b[depth, columns], where b is a part of a page, with
/// contiguous rows. Each element of c takes its terms one at a time and in order.
struct PageProduct {
  /// Its rows have room for whole vectors.
  float* c;
  std::int64_t c_stride;
  const float* a;
  std::int64_t a_stride;
  const std::byte* b;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  /// Whether c starts at zero instead.
  bool overwrites;
  /// The page part that is needed next, which is prefetched as b is read.
  const std::byte* next;
};

struct PageRoutines {
  void (*multiply)(const PageProduct& product);
  /// Rounds `count` floats to the pages' dtype, and stores them `stride` elements apart.
  void (*store)(std::byte* to, std::int64_t stride, const float* from, std::int64_t count);
};

PageRoutines page_routines(DType dtype);

}  // namespace wick::cpu
