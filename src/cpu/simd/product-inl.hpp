// The register tiles of products and convolutions.

#if defined(WICK_CPU_SIMD_PRODUCT_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_PRODUCT_INL_HPP
#undef WICK_CPU_SIMD_PRODUCT_INL_HPP
#else
#define WICK_CPU_SIMD_PRODUCT_INL_HPP
#endif

#include <utility>
#include "cpu/simd/widening-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

constexpr int kTileVectors = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? kMostTileVectors : 2;

/// A narrow tile has fewer multiply-adds to hide a fetch behind.
constexpr int kTermsPerFetch = kTileVectors * kLanes<float> >= 64 ? 1 : 2;
/// Smaller tiles have no time to spare.
constexpr int kFewestFetchingRows = 4;
/// With vectors of a whole cache line, Skylake's own prefetcher falls behind a panel that streams
/// from the second-level cache.
constexpr bool kFetchesPanels = kLanes<float> == 16;
constexpr int kTermsAhead = 6;

template <bool Pairs, class V>
HWY_INLINE V multiply_add(V a, V b, V sum) {
  if constexpr (Pairs) {
    // Highway 1.0.3 lacks it, and an intrinsic would need a target of its own.
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  } else {
    return hn::MulAdd(a, b, sum);
  }
}

template <class T, int Rows, int Vectors>
using Sums = std::array<std::array<Vec<T>, Vectors>, Rows>;

template <class T, int Rows, int Vectors, bool Pairs>
HWY_INLINE void add_terms(Sums<T, Rows, Vectors>& sums, const Strip<T>& strip,
                          const std::array<const T*, Rows>& a, const T* b, Fetches& next) {
  const int64_t a_step = strip.a_step;
  const int64_t b_stride = strip.b_stride;
  const bool fetches = Rows >= kFewestFetchingRows && next.first < next.end;
  for (const Segment& segment : strip.segments) {
    int64_t k = segment.offset;
    const auto add_term = [&]() WICK_INLINE_LAMBDA {
      std::array<Vec<T>, Vectors> b_row;
      WICK_UNROLLED
      for (int v = 0; v < Vectors; ++v) {
        b_row[v] = Whole().load(b + v * kLanes<T>);
        if constexpr (kFetchesPanels && Rows >= kFewestFetchingRows)
          __builtin_prefetch(b + (v + kTermsAhead * Vectors) * kLanes<T>);
      }
      WICK_UNROLLED
      for (int row = 0; row < Rows; ++row) {
        const Vec<T> a_value = splat(a[row][k]);
        WICK_UNROLLED
        for (int v = 0; v < Vectors; ++v)
          sums[row][v] = multiply_add<Pairs>(a_value, b_row[v], sums[row][v]);
      }
      k += a_step;
      b += b_stride;
    };
    int64_t left = segment.length;
    if (fetches) {
      for (; left >= kTermsPerFetch; left -= kTermsPerFetch) {
        fetch(std::exchange(next.first, next.first + next.step));
        fetch(std::exchange(next.second, next.second + next.step));
        WICK_UNROLLED
        for (int term = 0; term < kTermsPerFetch; ++term) add_term();
      }
    }
#pragma GCC unroll 2
    for (; left > 0; --left) add_term();
  }
}

template <class T, int Rows, int Vectors>
HWY_INLINE void store_sums(const Sums<T, Rows, Vectors>& sums, const Strip<T>& strip,
                           int64_t first_column) {
  // Read once: to the compiler, each store could change the strip.
  T* const* const c_rows = strip.c_rows;
  const auto store = [&](auto last, const auto& finished) WICK_INLINE_LAMBDA {
    WICK_UNROLLED
    for (int row = 0; row < Rows; ++row) {
      T* c = c_rows[row] + first_column;
      WICK_UNROLLED
      for (int v = 0; v < Vectors - 1; ++v)
        Whole().store(c + v * kLanes<T>, finished(sums[row][v], c, v * kLanes<T>, Whole()));
      constexpr int64_t kLast = (Vectors - 1) * kLanes<T>;
      last.store(c + kLast, finished(sums[row][Vectors - 1], c, kLast, last));
    }
  };
  const bool accumulate = strip.accumulate;
  const T* bias = strip.bias != nullptr ? strip.bias + first_column : nullptr;
  const auto alone = [](Vec<T> sum, auto... /*place*/) WICK_INLINE_LAMBDA { return sum; };
  const auto added = [=](Vec<T> sum, const T* c, int64_t at, auto access) WICK_INLINE_LAMBDA {
    return hn::Add(sum, access.load((accumulate ? c : bias) + at));
  };
  const auto store_either = [&](auto last) WICK_INLINE_LAMBDA {
    accumulate || bias != nullptr ? store(last, added) : store(last, alone);
  };
  if (strip.columns == Vectors * kLanes<T>) {
    store_either(Whole());
  } else {
    store_either(Part{strip.columns - (Vectors - 1) * kLanes<T>});
  }
}

template <class T, int Rows, int Vectors>
HWY_INLINE void fetch_tile(T* const* c_rows, int64_t first_column, int64_t bytes_after) {
  WICK_UNROLLED
  for (int row = 0; row < Rows; ++row) {
    const auto start = reinterpret_cast<std::uintptr_t>(c_rows[row] + first_column) + bytes_after;
    WICK_UNROLLED
    for (std::size_t at = 0; at < Vectors * sizeof(Vec<T>); at += 64)
      __builtin_prefetch(std::bit_cast<const void*>(start + at));
  }
}

template <class T, int Rows, int Vectors, bool Pairs>
void multiply_strip(const Strip<T>& strip) {
  std::array<const T*, Rows> a;
  WICK_UNROLLED
  for (int row = 0; row < Rows; ++row) a[row] = strip.a_rows[row];
  Fetches next = strip.fetches;
  int64_t fetched = 0;
  for (int64_t tile = 0; tile < strip.tiles; ++tile) {
    for (; fetched < (tile + 1) * strip.next_rows.bytes_per_tile; fetched += 64) {
      WICK_UNROLLED
      for (int row = 0; row < kTileRows; ++row)
        fetch(strip.next_rows.start + row * strip.next_rows.stride + fetched);
    }
    // By the time the sums are done, the place that they go to is in the cache.
    const int64_t column = strip.first_column + tile * Vectors * kLanes<T>;
    fetch_tile<T, Rows, Vectors>(strip.c_rows, column, 0);
    if (strip.fetched_beside != 0)
      fetch_tile<T, Rows, Vectors>(strip.c_rows, column, strip.fetched_beside);

    Sums<T, Rows, Vectors> sums;
    WICK_UNROLLED
    for (auto& row : sums) {
      WICK_UNROLLED
      for (Vec<T>& sum : row) sum = zero<T>();
    }
    add_terms<T, Rows, Vectors, Pairs>(sums, strip, a, strip.b + tile * strip.panel_stride, next);
    store_sums<T, Rows, Vectors>(sums, strip, column);
  }
}

template <class T>
void finish(T* c, int64_t stride, int64_t rows, int64_t columns, const Ending<T>& given) {
  const Ending<T> ending = given;
  for (int64_t at = 0; at < rows * stride; at += stride) {
    for_each_vector<T>(columns, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
      Vec<T> y = access.load(c + at + i);
      if (ending.scale != nullptr) {
        const Vec<T> bias = ending.bias != nullptr ? access.load(ending.bias + i) : zero<T>();
        y = hn::MulAdd(y, access.load(ending.scale + i), bias);
      }
      if (ending.residual != nullptr) y = hn::Add(y, access.load(ending.residual + at + i));
      access.store(c + at + i, ending.relu ? relu(y) : y);
    });
  }
}

template <class T, class Access>
HWY_INLINE Vec<T> load_weights(const T* from, Access access) {
  return access.load(from);
}
HWY_INLINE Vec<float> load_weights(const std::int8_t* from, Whole /*access*/) {
  return load_wide(from);
}
HWY_INLINE Vec<float> load_weights(const std::int8_t* from, Part access) {
  std::array<std::int8_t, kLanes<float>> lanes{};
  std::copy_n(from, access.count, lanes.data());
  return load_wide(lanes.data());
}

template <class T, int Rows, int Columns, class Weight>
HWY_INLINE void dot_block(T* c, int64_t c_stride, const T* a, const Weight* b, int64_t b_stride,
                          int64_t depth) {
  // Each lane adds 256 terms at most before it is emptied, as a tile's sums do.
  constexpr int64_t kBlock = 256 * kLanes<T>;
  std::array<std::array<T, Columns>, Rows> totals{};
  for (int64_t first = 0; first < depth; first += kBlock) {
    std::array<std::array<Vec<T>, Columns>, Rows> sums;
    WICK_UNROLLED
    for (auto& row : sums) {
      WICK_UNROLLED
      for (Vec<T>& sum : row) sum = zero<T>();
    }
    for_each_vector<T>(
        std::min(kBlock, depth - first), [&](int64_t k, auto access) WICK_INLINE_LAMBDA {
          WICK_UNROLLED
          for (int j = 0; j < Columns; ++j) {
            fetch(b + j * b_stride + first + k, 2 * Columns * b_stride * sizeof(Weight));
            const Vec<T> b_part = load_weights(b + j * b_stride + first + k, access);
            WICK_UNROLLED
            for (int i = 0; i < Rows; ++i) {
              sums[i][j] = hn::MulAdd(access.load(a + i * depth + first + k), b_part, sums[i][j]);
            }
          }
        });
    WICK_UNROLLED
    for (int i = 0; i < Rows; ++i) {
      WICK_UNROLLED
      for (int j = 0; j < Columns; ++j) totals[i][j] += lane_sum(sums[i][j]);
    }
  }
  for (int i = 0; i < Rows; ++i) std::copy_n(totals[i].data(), Columns, c + i * c_stride);
}

template <class T, int Rows, class Weight>
void dot_rows(T* c, int64_t c_stride, const T* a, const Weight* b, int64_t b_stride,
              int64_t columns, int64_t depth) {
  constexpr int kColumns = Rows <= 2 ? 4 : 2;
  int64_t j = 0;
  for (; j + kColumns <= columns; j += kColumns) {
    dot_block<T, Rows, kColumns>(c + j, c_stride, a, b + j * b_stride, b_stride, depth);
  }
  for (; j < columns; ++j)
    dot_block<T, Rows, 1>(c + j, c_stride, a, b + j * b_stride, b_stride, depth);
}

template <class T>
void depthwise(const Taps<T>& given, const T* weights, const T* bias, T* const* y) {
  const Taps<T> x = given;
  // Four pixels at a time share each weight, and hide the latency of each other's sums.
  constexpr int kPixels = 4;
  const int64_t count = std::ssize(x.pixels);
  for (int64_t first = 0; first < count; first += kPixels) {
    std::array<const T*, kPixels> from;
    std::array<T*, kPixels> to;
    for (int p = 0; p < kPixels; ++p) {
      from[p] = x.pixels[std::min(first + p, count - 1)];
      to[p] = y[std::min(first + p, count - 1)];
    }
    for_each_vector<T>(x.channels, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      std::array<Vec<T>, kPixels> sums;
      WICK_UNROLLED
      for (Vec<T>& sum : sums) sum = bias != nullptr ? access.load(bias + c) : zero<T>();
      int64_t at = c;
      for (const Segment& tap : x.taps) {
        const Vec<T> weight = access.load(weights + at);
        at += x.channels;
        WICK_UNROLLED
        for (int p = 0; p < kPixels; ++p) {
          sums[p] = hn::MulAdd(access.load(from[p] + tap.offset + c), weight, sums[p]);
        }
      }
      WICK_UNROLLED
      for (int p = 0; p < kPixels; ++p) {
        fetch(x.upcoming + ((first + p) * x.channels + c) * sizeof(T));
        fetch(to[p] + c, kFetchedAhead);
        access.store(to[p] + c, sums[p]);
      }
    });
  }
}

template <class T>
void add_depthwise_weight_grad(const Taps<T>& x, const T* dy, T* dweights) {
  for (const Segment& tap : x.taps) {
    for_each_vector<T>(x.channels, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      Vec<T> sum = zero<T>();
      int64_t at = c;
      for (const T* pixel : x.pixels) {
        sum = hn::MulAdd(access.load(pixel + tap.offset + c), access.load(dy + at), sum);
        at += x.channels;
      }
      access.store(dweights + c, hn::Add(access.load(dweights + c), sum));
    });
    dweights += x.channels;
  }
}

template <class T, bool Pairs, int... Tiles>
void fill_tiles(TileRoutines<T>& tiles, std::integer_sequence<int, Tiles...> /*numbers*/) {
  ((tiles[Tiles % kTileRows][Tiles / kTileRows] =
        multiply_strip<T, Tiles % kTileRows + 1, Tiles / kTileRows + 1, Pairs>),
   ...);
}

using TileNumbers = std::make_integer_sequence<int, kTileRows * kTileVectors>;

template <class T, class Weight>
constexpr DotRoutines<T, Weight> kDotRoutines{dot_rows<T, 1, Weight>, dot_rows<T, 2, Weight>,
                                              dot_rows<T, 3, Weight>, dot_rows<T, 4, Weight>};

inline void fill_narrow_products(Target& target) {
  target.int8_dot_rows = kDotRoutines<float, std::int8_t>;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if (__builtin_cpu_supports("avx512bf16"))
    fill_tiles<float, true>(target.pair_tile, TileNumbers());
#endif
}

template <class T>
void fill_products(Routines<T>& routines) {
  routines.lanes = kLanes<T>;
  routines.terms_per_fetch = kTermsPerFetch;
  routines.panel_width = kTileVectors * kLanes<T>;
  fill_tiles<T, false>(routines.tile, TileNumbers());
  routines.dot_rows = kDotRoutines<T, T>;
  routines.finish = finish<T>;
  routines.depthwise = depthwise<T>;
  routines.add_depthwise_weight_grad = add_depthwise_weight_grad<T>;
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
