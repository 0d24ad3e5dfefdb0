// The GEMM micro-kernel. It keeps an MR × NR tile of C in registers, and adds one outer product for
// each step along K: it loads a row of B's panel, broadcasts an element from each row of A, and
// does an FMA for each accumulator. One call computes a strip of such tiles, side by side.
// cpu/gemm/blocked.hpp shows the loops around it.

#if defined(WICK_CPU_SIMD_GEMM_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_GEMM_INL_HPP
#undef WICK_CPU_SIMD_GEMM_INL_HPP
#else
#define WICK_CPU_SIMD_GEMM_INL_HPP
#endif

#include <utility>
#include "cpu/simd/lanes-inl.hpp"
#include "cpu/simd/x86_features.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// NR in vectors: 4 on targets with 32 registers, and 2 on those with 16. See `kMR`. Highway
/// gives better targets lower numbers, so the test means AVX-512 or later.
constexpr int kNRVectors = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? kMaxNRVectors : 2;

/// The steps along K between prefetches. A tile under 64 floats wide has too few FMAs in one step
/// to hide a prefetch.
constexpr int kStepsPerPrefetch = kNRVectors * kLanes<float> >= 64 ? 1 : 2;
/// A tile with fewer rows has too few FMAs for each load to hide any prefetch.
constexpr int kMinRowsToPrefetch = 4;
/// With AVX-512, each load of B is a whole cache line, and Skylake's hardware prefetcher falls
/// behind a panel that streams from L2. That cost large products up to a tenth of their speed.
constexpr bool kPrefetchesPanels = kLanes<float> == 16;
/// How many rows ahead a panel is prefetched into L1.
constexpr int kPanelRowsAhead = 6;

/// Returns sum + a * b. With `BFloat16Pairs`, each 32-bit lane of `a` and `b` holds two bfloat16
/// that are neighbours along K, and both products are added (gemm/packed_bfloat16.hpp).
template <bool BFloat16Pairs, class V>
HWY_INLINE V multiply_add(V a, V b, V sum) {
#if HWY_ARCH_X86
  if constexpr (BFloat16Pairs) {
    // Highway 1.0.3 lacks this instruction, and its intrinsic would need a separate compile target.
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
#endif
  return hn::MulAdd(a, b, sum);
}

/// A tile of C in registers. `Rows` is at most MR, and `Vectors` at most NR in vectors.
template <class T, int Rows, int Vectors>
using Accumulators = std::array<std::array<Vec<T>, Vectors>, Rows>;

/// The loop along K, for one tile. `a` has the tile's rows of A, and `b` is its panel of B. `next`
/// is the memory to prefetch meanwhile, and is advanced past what this tile has prefetched.
template <class T, int Rows, int Vectors, bool BFloat16Pairs>
HWY_INLINE void accumulate_tile(Accumulators<T, Rows, Vectors>& sums, const Strip<T>& strip,
                                const std::array<const T*, Rows>& a, const T* b,
                                PrefetchStreams& next) {
  const int64_t a_step = strip.a_step;
  const int64_t b_stride = strip.b_stride;
  const bool prefetches = Rows >= kMinRowsToPrefetch && next.first < next.end;
  for (const Segment& segment : strip.segments) {
    int64_t k = segment.offset;
    const auto step = [&]() WICK_INLINE_LAMBDA {
      std::array<Vec<T>, Vectors> b_row;
      WICK_UNROLLED
      for (int v = 0; v < Vectors; ++v) {
        b_row[v] = Whole().load(b + v * kLanes<T>);
        if constexpr (kPrefetchesPanels && Rows >= kMinRowsToPrefetch)
          __builtin_prefetch(b + (v + kPanelRowsAhead * Vectors) * kLanes<T>);
      }
      WICK_UNROLLED
      for (int row = 0; row < Rows; ++row) {
        const Vec<T> a_value = splat(a[row][k]);
        WICK_UNROLLED
        for (int v = 0; v < Vectors; ++v)
          sums[row][v] = multiply_add<BFloat16Pairs>(a_value, b_row[v], sums[row][v]);
      }
      k += a_step;
#ifdef __clang__
      // This hides how k grows. Otherwise Clang gives each unrolled step its own pointers to the
      // rows of A, and runs out of registers.
      asm("" : "+r"(k));
#endif
      b += b_stride;
    };
    int64_t left = segment.length;
    if (prefetches) {
      for (; left >= kStepsPerPrefetch; left -= kStepsPerPrefetch) {
        prefetch(std::exchange(next.first, next.first + next.step));
        prefetch(std::exchange(next.second, next.second + next.step));
        WICK_UNROLLED
        for (int i = 0; i < kStepsPerPrefetch; ++i) step();
      }
    }
#pragma GCC unroll 2
    for (; left > 0; --left) step();
  }
}

/// Writes a tile to C, after adding the old C or the bias, and applying the strip's finish. `last`
/// accesses a row's last vector, which may be partial at the edge of C.
template <class T, int Rows, int Vectors, class Access>
HWY_INLINE void store_tile(Accumulators<T, Rows, Vectors>& sums, const Strip<T>& strip,
                           int64_t first_column, Access last) {
  // This is read once, because the compiler must assume that each store could change `strip`.
  T* const* const c_rows = strip.c_rows;
  // `step(sum, c, at, access)` sees each accumulator, with its row of C and its place in the tile.
  const auto for_each_sum = [&](const auto& step) WICK_INLINE_LAMBDA {
    WICK_UNROLLED
    for (int row = 0; row < Rows; ++row) {
      T* c = c_rows[row] + first_column;
      WICK_UNROLLED
      for (int v = 0; v < Vectors - 1; ++v) step(sums[row][v], c, v * kLanes<T>, Whole());
      step(sums[row][Vectors - 1], c, (Vectors - 1) * kLanes<T>, last);
    }
  };
  if (const bool accumulate = strip.accumulate; accumulate || strip.bias != nullptr) {
    const T* bias = accumulate ? nullptr : strip.bias + first_column;
    for_each_sum([=](Vec<T>& sum, const T* c, int64_t at, auto access) WICK_INLINE_LAMBDA {
      sum = hn::Add(sum, access.load((accumulate ? c : bias) + at));
    });
  }
  if (const int64_t offset = strip.finish.residual_offset; offset != 0) {
    for_each_sum([=](Vec<T>& sum, const T* c, int64_t at, auto access) WICK_INLINE_LAMBDA {
      sum = hn::Add(sum, access.load(bytes_from(c, offset) + at));
    });
  }
  if (strip.finish.clamps) {
    const Vec<T> ceiling = splat(strip.finish.ceiling);
    for_each_sum([&](Vec<T>& sum, auto... /*place*/)
                     WICK_INLINE_LAMBDA { sum = clamped(sum, ceiling); });
  }
  for_each_sum([](Vec<T>& sum, T* c, int64_t at, auto access)
                   WICK_INLINE_LAMBDA { access.store(c + at, sum); });
}

/// Prefetches the memory that lies `bytes_after` a tile of C, one 64-byte cache line at a time.
template <class T, int Rows, int Vectors>
HWY_INLINE void prefetch_tile(T* const* c_rows, int64_t first_column, int64_t bytes_after) {
  WICK_UNROLLED
  for (int row = 0; row < Rows; ++row) {
    const auto start = reinterpret_cast<std::uintptr_t>(c_rows[row] + first_column) + bytes_after;
    WICK_UNROLLED
    for (std::size_t at = 0; at < Vectors * sizeof(Vec<T>); at += 64)
      __builtin_prefetch(std::bit_cast<const void*>(start + at));
  }
}

template <class T, int Rows, int Vectors, bool BFloat16Pairs>
void micro_kernel(const Strip<T>& strip) {
  std::array<const T*, Rows> a;
  WICK_UNROLLED
  for (int row = 0; row < Rows; ++row) a[row] = strip.a_rows[row];
  PrefetchStreams next = strip.streams;
  int64_t prefetched = 0;
  for (int64_t tile = 0; tile < strip.tiles; ++tile) {
    // Each tile prefetches its share of the rows of A that the next strip will read.
    for (; prefetched < (tile + 1) * strip.next_rows.bytes_per_tile; prefetched += 64) {
      WICK_UNROLLED
      for (int row = 0; row < kMR; ++row)
        prefetch(strip.next_rows.start + row * strip.next_rows.stride + prefetched);
    }
    // The tile of C is prefetched now, so that it is in the cache when the sums are done.
    const int64_t column = strip.first_column + tile * Vectors * kLanes<T>;
    prefetch_tile<T, Rows, Vectors>(strip.c_rows, column, /*bytes_after=*/0);
    if (strip.finish.residual_offset != 0)
      prefetch_tile<T, Rows, Vectors>(strip.c_rows, column, strip.finish.residual_offset);

    Accumulators<T, Rows, Vectors> sums;
    WICK_UNROLLED
    for (auto& row : sums) {
      WICK_UNROLLED
      for (Vec<T>& sum : row) sum = zero<T>();
    }
    accumulate_tile<T, Rows, Vectors, BFloat16Pairs>(sums, strip, a,
                                                     strip.b + tile * strip.panel_stride, next);
    if (strip.columns == Vectors * kLanes<T>) {
      store_tile<T, Rows, Vectors>(sums, strip, column, Whole());
    } else {
      store_tile<T, Rows, Vectors>(sums, strip, column,
                                   Part{strip.columns - (Vectors - 1) * kLanes<T>});
    }
  }
}

/// Instantiates the micro-kernel for every tile size up to MR × NR, for the edges of C. Each
/// number in `Tiles` encodes one size, as (vectors - 1) * MR + (rows - 1).
template <class T, bool BFloat16Pairs, int... Tiles>
void fill_tiles(MicroKernels<T>& tiles, std::integer_sequence<int, Tiles...> /*numbers*/) {
  ((tiles[Tiles % kMR][Tiles / kMR] =
        micro_kernel<T, Tiles % kMR + 1, Tiles / kMR + 1, BFloat16Pairs>),
   ...);
}

using TileNumbers = std::make_integer_sequence<int, kMR * kNRVectors>;

inline void fill_bfloat16_micro_kernels([[maybe_unused]] Target& target) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if (x86_features().avx512_bfloat16)
    fill_tiles<float, /*BFloat16Pairs=*/true>(target.bfloat16_micro_kernels, TileNumbers());
#endif
}

template <class T>
void fill_micro_kernels(Routines<T>& routines) {
  routines.lanes = kLanes<T>;
  routines.steps_per_prefetch = kStepsPerPrefetch;
  routines.nr = kNRVectors * kLanes<T>;
  fill_tiles<T, /*BFloat16Pairs=*/false>(routines.micro_kernels, TileNumbers());
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
