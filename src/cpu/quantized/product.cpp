// Products with quantized weights, in int8 arithmetic. The activations are rounded once, in tiles
// of tokens that fit in L2. A task then streams panels of weights past one tile. Decoding is the
// case of one small tile, and is bound by reading the weights.
#include <cstring>

#include "base/os/process.hpp"
#include "cpu/allocator.hpp"
#include "cpu/epilogue.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/quantized/routines.hpp"
#include "cpu/simd/x86_features.hpp"
#include "kernel/block_types.hpp"

namespace wick::cpu {
namespace {

using kernel::kPanelRows;

/// How many bytes ahead of its loads the micro-kernel prefetches weights. With 2 KB, decoding took
/// a sixth longer.
constexpr int64_t kWeightsAhead = 8192;
/// The most bytes of a tile's activations, which are read from L2 again for each panel.
constexpr int64_t kTileBytes = 400 << 10;
/// The epilogue runs after this many panels, when its rows are long enough to pay for a call.
constexpr int64_t kEpiloguePanels = 8;

QuantizedKernelTable* best_kernels() {
#if defined(__x86_64__)
  if (target().name == "avx512" && x86_features().avx512_vnni) return vnni_quantized_kernel;
  if (target().name != "portable") return avx2_quantized_kernel;
#elif defined(__aarch64__)
  if (os::has_arm_dot_products()) return neon_quantized_kernel;
#endif
  return portable_quantized_kernel;
}

/// Finds a weight's panels for the micro-kernel. It needs all 32 rows, and whole blocks, so a panel
/// that lacks any is copied and padded with zeros.
class PanelReader {
 public:
  PanelReader(const View& weight, const kernel::BlockType* type)
      : weight_(weight),
        type_(type),
        stored_bytes_(weight.sizes[1]),
        row_bytes_(type != nullptr ? stored_bytes_ : round_up(stored_bytes_, kActivationBlock)) {}

  WeightPanel operator()(int64_t first_row) {
    const int64_t rows = std::min(kPanelRows, weight_.sizes[0] - first_row);
    const std::byte* stored = weight_.data + first_row * stored_bytes_;
    // The rows of an int8 panel are all read at once, so the next panel is what comes later.
    const int64_t ahead = type_ != nullptr ? kWeightsAhead : kPanelRows * stored_bytes_;
    const bool is_whole = rows == kPanelRows && stored_bytes_ == row_bytes_;
    return {.data = is_whole ? stored : padded(stored, rows),
            .row_bytes = row_bytes_,
            .prefetched = reinterpret_cast<std::uintptr_t>(stored) + ahead};
  }

 private:
  const std::byte* padded(const std::byte* stored, int64_t rows) {
    std::byte* copy = copy_ ? copy_->data() : copy_.emplace(kPanelRows * row_bytes_).data();
    std::fill_n(copy, kPanelRows * row_bytes_, std::byte{});
    if (type_ == nullptr) {
      for (int64_t i = 0; i < rows; ++i)
        std::copy_n(stored + i * stored_bytes_, stored_bytes_, copy + i * row_bytes_);
      return copy;
    }
    for (int64_t at = 0; at < row_bytes_;) {
      const int64_t field = at % type_->bytes < 2 * int64_t{type_->scales} ? 2 : 4;
      std::copy_n(stored + at * rows, field * rows, copy + at * kPanelRows);
      at += field;
    }
    return copy;
  }

  const View& weight_;
  const kernel::BlockType* type_;
  int64_t stored_bytes_;
  int64_t row_bytes_;
  std::optional<Buffer<std::byte>> copy_;
};

class QuantizedProduct {
 public:
  QuantizedProduct(const kernel::QuantizedGemm& gemm, const Operands& operands)
      : operands_(operands),
        type_(gemm.format ? &kernel::block_type(*gemm.format) : nullptr),
        tokens_(operands.in().sizes[0]),
        features_(operands.in().sizes[1]),
        outputs_(operands.in(1).sizes[0]),
        blocks_(ceil_div(features_, kActivationBlock)),
        tile_tokens_(choose_tile_tokens()),
        epilogue_(operands, gemm.activation, outputs_),
        activations_(tokens_ * blocks_) {
    static QuantizedKernelTable* const kernel_for = best_kernels();
    kernel_ = kernel_for(gemm.format);
  }

  void run() const {
    parallel_for(tokens_, grain_for(features_), [&](int64_t begin, int64_t end) {
      for (int64_t token = begin; token < end; ++token) {
        const int64_t first = token / tile_tokens_ * tile_tokens_;
        activation_quantizer()(activations_.data() + first * blocks_ + (token - first),
                               tokens_from(first), operands_.in().as<float>() + token * features_,
                               features_, kernel_.layout);
      }
    });
    const int64_t panels = ceil_div(outputs_, kPanelRows);
    const int64_t work = kPanelRows * features_ * ceil_div(tile_tokens_, 4) / 2;
    parallel_for(ceil_div(tokens_, tile_tokens_) * panels, grain_for(work),
                 [&](int64_t begin, int64_t end) {
                   PanelReader reader(operands_.in(1), type_);
                   while (begin < end) {
                     const int64_t panel = begin % panels;
                     const int64_t count = std::min({kEpiloguePanels, panels - panel, end - begin});
                     multiply(reader, begin / panels * tile_tokens_, panel * kPanelRows,
                              std::min((panel + count) * kPanelRows, outputs_));
                     begin += count;
                   }
                 });
  }

 private:
  /// Tiles are of even size, in whole steps of the micro-kernel.
  [[nodiscard]] int64_t choose_tile_tokens() const {
    const int64_t token_bytes = std::max<int64_t>(blocks_, 1) * int64_t{sizeof(ActivationBlock)};
    const int64_t most = std::clamp<int64_t>(kTileBytes / token_bytes / 4 * 4, 16, kTileTokens);
    return round_up(ceil_div(tokens_, ceil_div(tokens_, most)), 4);
  }

  [[nodiscard]] int64_t tokens_from(int64_t first) const {
    return std::min(tile_tokens_, tokens_ - first);
  }

  /// Computes the outputs from `begin` to `end`, for the tile that starts at `first_token`.
  void multiply(PanelReader& read_panel, int64_t first_token, int64_t begin, int64_t end) const {
    using PanelSums = std::array<float, kPanelRows>;
    alignas(64) std::array<float, kTileTokens * kPanelRows> sums;
    const int64_t tokens = tokens_from(first_token);
    float* c = operands_.out().as<float>() + first_token * outputs_;
    for (int64_t row = begin; row < end; row += kPanelRows) {
      const int64_t rows = std::min(kPanelRows, end - row);
      PanelSums start{};
      if (const float* bias = epilogue_.early_bias()) std::copy_n(bias + row, rows, start.data());
      for (int64_t t = 0; t < tokens; ++t)
        std::memcpy(&sums[t * kPanelRows], start.data(), sizeof start);
      kernel_.multiply({.sums = sums.data(),
                        .activations = activations_.data() + first_token * blocks_,
                        .tokens = tokens,
                        .blocks = blocks_,
                        .panel = read_panel(row)});
      for (int64_t t = 0; t < tokens; ++t) {
        // A copy of a constant size is a few vector moves, and any other is a call.
        rows == kPanelRows
            ? std::memcpy(c + t * outputs_ + row, &sums[t * kPanelRows], sizeof start)
            : std::copy_n(&sums[t * kPanelRows], rows, c + t * outputs_ + row);
      }
    }
    epilogue_(c + begin, tokens, end - begin);
  }

  const Operands& operands_;
  const kernel::BlockType* type_;
  int64_t tokens_;
  int64_t features_;
  int64_t outputs_;
  int64_t blocks_;
  int64_t tile_tokens_;
  Epilogue<float> epilogue_;
  /// [tiles, blocks, tokens of the tile].
  Buffer<ActivationBlock> activations_;
  QuantizedKernel kernel_{};
};

}  // namespace

void run(const kernel::QuantizedGemm& gemm, const Operands& operands) {
  QuantizedProduct(gemm, operands).run();
}

}  // namespace wick::cpu
