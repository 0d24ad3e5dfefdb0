// The micro-kernel of quantized products. It unpacks one group of weights into registers, and then
// multiplies all of a tile's tokens by it, so the unpacking costs little unless there is only one.
// The float sums stay in L1. Each gets the same operations in the same order for any number of
// tokens, which makes a token's result independent of its batch.
//
// The file of each instruction set includes this, after it has defined:
//
//   kVectors, kStepTokens   The register tile: vectors of rows, by tokens.
//   load_halves, splat, multiply_add, non_linear_levels
//   load_quads              Loads 16 bytes from each fourth row, into the 128-bit parts of a
//   vector. from_signed             Turns int8 into the levels that `Dot<8>` takes, with
//   `kByteZeroPoint`. Dot<Bits>               An exact sum of the products of four levels and four
//   activations.

#include "cpu/quantized/unpacking-inl.hpp"

/// Adds the products of one group of weights and `Tokens` tokens to their sums.
template <class F, int Tokens>
WICK_LANES void add_products(float* sums, const std::array<Group<F::kGroupWords>, kVectors>& groups,
                             const ActivationBlock* activations, int64_t half) {
  std::array<std::array<Dot<F::kBits>, kVectors>, Tokens> dots;
  WICK_EACH(t, Tokens) {
    const Ints start = Ints{} + (F::kZeroPoint != 0 ? activations[t].starts[half] : 0);
    WICK_EACH(v, kVectors) dots[t][v].sum = start;
  }
  WICK_EACH(j, F::kGroupWords) {
    WICK_EACH(t, Tokens) {
      const std::int8_t* four = activations[t].levels.data() + 16 * half + int64_t{4} * j;
      const Words levels = Words{} + load<std::uint32_t>(four);
      WICK_EACH(v, kVectors) dots[t][v].add(groups[v].levels[j], levels, j);
    }
  }
  WICK_EACH(t, Tokens) {
    const Floats scale = splat(activations[t].scale);
    const Floats total = splat(activations[t].total);
    WICK_EACH(v, kVectors) {
      float* at = sums + t * kernel::kPanelRows + v * kLanes;
      Floats sum = multiply_add(__builtin_convertvector(dots[t][v].sum, Floats),
                                groups[v].scale * scale, load<Floats>(at));
      if constexpr (F::kHasMinimum) sum = multiply_add(groups[v].minimum, total, sum);
      std::memcpy(at, &sum, sizeof sum);
    }
  }
}

template <class F>
WICK_LANES void add_for_each_token(float* sums,
                                   const std::array<Group<F::kGroupWords>, kVectors>& groups,
                                   const ActivationBlock* activations, int64_t tokens,
                                   int64_t half) {
  int64_t t = 0;
  for (; t + kStepTokens <= tokens; t += kStepTokens)
    add_products<F, kStepTokens>(sums + t * kernel::kPanelRows, groups, activations + t, half);
  for (; t < tokens; ++t)
    add_products<F, 1>(sums + t * kernel::kPanelRows, groups, activations + t, half);
}

WICK_LANES void copy_panel_sums(float* to, const float* from) {
  WICK_EACH(i, kernel::kPanelRows / kLanes) {
    const auto part = load<Floats>(from + i * kLanes);
    std::memcpy(to + i * kLanes, &part, sizeof part);
  }
}

template <class F>
WICK_LANES void add_panel_products(float* all_sums, const QuantizedTile& tile) {
  constexpr int kGroupsPerActivation = 8 / F::kGroupWords;
  constexpr int64_t kBlockBytes = F::kBytes * kernel::kPanelRows;
  // Each group prefetches its share of a block, in cache lines.
  constexpr int64_t kShare = kBlockBytes / F::kGroups;
  const std::byte* block = tile.panel.data;
  const ActivationBlock* activations = tile.activations;
  std::uintptr_t prefetched = tile.panel.prefetched;
  for (int64_t done = 0; done < tile.blocks; done += F::kGroups / kGroupsPerActivation) {
    for (int index = 0; index < F::kGroups; ++index, prefetched += kShare) {
      _Pragma("GCC unroll 32") for (int64_t line = 0; line < kShare; line += 64)
          __builtin_prefetch(std::bit_cast<const void*>(prefetched + line), 0, 2);
      const int half = index % kGroupsPerActivation;
      for (int64_t row = 0; row < kernel::kPanelRows; row += kVectors * kLanes) {
        std::array<Group<F::kGroupWords>, kVectors> groups;
        WICK_EACH(v, kVectors)
        F::unpack(groups[v], {block, row + v * kLanes, tile.panel.row_bytes}, index);
        for (int64_t term = 0; term < F::kTerms; ++term)
          add_for_each_token<F>(all_sums + row, groups, activations + term * tile.tokens,
                                tile.tokens, half);
      }
      if (half == kGroupsPerActivation - 1) activations += F::kTerms * tile.tokens;
    }
    block += F::kIsInterleaved ? kBlockBytes : F::kBytes;
  }
}

template <class F>
void multiply_tile(const QuantizedTile& given) {
  const QuantizedTile tile = given;
  // The sums are not kept in the result, whose stride may map all its rows to a few cache sets.
  alignas(64) std::array<float, kTileTokens * kernel::kPanelRows> sums;
  for (int64_t t = 0; t < tile.tokens; ++t) {
    copy_panel_sums(&sums[t * kernel::kPanelRows], tile.bias);
    WICK_EACH(line, 2)
    __builtin_prefetch(tile.results + t * tile.stride + int64_t{16} * line, 0, 2);
  }
  add_panel_products<F>(sums.data(), tile);
  for (int64_t t = 0; t < tile.tokens; ++t)
    copy_panel_sums(tile.results + t * tile.stride, &sums[t * kernel::kPanelRows]);
}

template <class F>
constexpr QuantizedKernel kKernel{multiply_tile<F>,
                                  {F::kZeroPoint, F::kGroupWords == 4, F::kTerms}};

inline QuantizedKernel kernel_for(std::optional<std::uint8_t> format) {
  if (!format) return kKernel<Int8Rows>;
  switch (*format) {
    case 2: return kKernel<Nibbles<4, false>>;
    case 3: return kKernel<Nibbles<4, true>>;
    case 6: return kKernel<Nibbles<5, false>>;
    case 7: return kKernel<Nibbles<5, true>>;
    case 8: return kKernel<Bytes>;
    case 12: return kKernel<AffineGroups<4>>;
    case 13: return kKernel<AffineGroups<5>>;
    case 14: return kKernel<SymmetricGroups>;
    case 20: return kKernel<NonLinear>;
    case kernel::wide_block_code(4, false, 1): return kKernel<WideBlock<4, false, 1>>;
    case kernel::wide_block_code(4, false, 2): return kKernel<WideBlock<4, false, 2>>;
    case kernel::wide_block_code(4, true, 1): return kKernel<WideBlock<4, true, 1>>;
    case kernel::wide_block_code(4, true, 2): return kKernel<WideBlock<4, true, 2>>;
    case kernel::wide_block_code(8, true, 1): return kKernel<WideBlock<8, true, 1>>;
    case kernel::wide_block_code(8, true, 2): return kKernel<WideBlock<8, true, 2>>;
    default: fail(ErrorKind::Value, "no block format has the number {}", int{*format});
  }
}
