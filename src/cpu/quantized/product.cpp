// Products with quantized weights, in int8 arithmetic. The activations are rounded once, in tiles
// of tokens that fit in L2. A task then streams panels of weights past one tile. Decoding is the
// case of one small tile, and is bound by reading the weights.
#include "cpu/allocator.hpp"
#include "cpu/epilogue.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/quantized/routines.hpp"
#include "kernel/block_types.hpp"

namespace wick::cpu {
namespace {

using kernel::kPanelRows;

/// How many bytes ahead of its loads the micro-kernel prefetches weights. With 2 KB, decoding took
/// a sixth longer.
constexpr int64_t kWeightsAhead = 8192;
/// The most bytes of a tile's activations, which are read from L2 again for each panel.
constexpr int64_t kTileBytes = 400 << 10;
/// The epilogue runs after this many columns, when its rows are long enough to pay for a call.
constexpr int64_t kEpilogueColumns = 16 * kPanelRows;
/// With this many tiles for each thread, the threads' shares of whole tiles are even enough.
constexpr int64_t kTilesPerThread = 4;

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
        kernel_(quantized_routines().for_format(gemm.format)),
        token_blocks_(blocks_ * kernel_.layout.terms),
        tile_tokens_(choose_tile_tokens()),
        epilogue_(operands, gemm.activation, outputs_) {}

  void run() const {
    ceil_div(tokens_, tile_tokens_) >= kTilesPerThread* available_threads() ? divide_tiles()
                                                                            : divide_panels();
  }

 private:
  /// A task takes whole tiles, so its rounded activations never leave its own cache.
  void divide_tiles() const {
    parallel_for(ceil_div(tokens_, tile_tokens_), 1, [&](int64_t begin, int64_t end) {
      const Buffer<ActivationBlock> tile(tile_tokens_ * token_blocks_);
      PanelReader reader(operands_.in(1), type_);
      for (int64_t first = begin * tile_tokens_; first < end * tile_tokens_;
           first += tile_tokens_) {
        for (int64_t i = 0; i < tokens_from(first); ++i) round_token(tile.data(), first, i);
        multiply(reader, tile.data(), first, 0, outputs_);
      }
    });
  }

  /// All the activations are rounded first, and a task then takes some panels for one tile.
  void divide_panels() const {
    const Buffer<ActivationBlock> tiles(tokens_ * token_blocks_);
    parallel_for(tokens_, grain_for(features_), [&](int64_t begin, int64_t end) {
      for (int64_t token = begin; token < end; ++token) {
        const int64_t first = token / tile_tokens_ * tile_tokens_;
        round_token(tiles.data() + first * token_blocks_, first, token - first);
      }
    });
    const int64_t panels = ceil_div(outputs_, kPanelRows);
    const int64_t work = kPanelRows * features_ * ceil_div(tile_tokens_, 4) / 2;
    parallel_for(ceil_div(tokens_, tile_tokens_) * panels, grain_for(work),
                 [&](int64_t begin, int64_t end) {
                   PanelReader reader(operands_.in(1), type_);
                   for (int64_t count = 0; begin < end; begin += count) {
                     const int64_t first = begin / panels * tile_tokens_;
                     const int64_t panel = begin % panels;
                     count = std::min(panels - panel, end - begin);
                     multiply(reader, tiles.data() + first * token_blocks_, first,
                              panel * kPanelRows, std::min((panel + count) * kPanelRows, outputs_));
                   }
                 });
  }

  /// Rounds token `i` of the tile that starts at token `first`. A tile is [blocks, terms, tokens].
  void round_token(ActivationBlock* tile, int64_t first, int64_t i) const {
    activation_quantizer()(tile + i, tokens_from(first),
                           operands_.in().as<float>() + (first + i) * features_, features_,
                           kernel_.layout);
  }

  /// Tiles are of even size, in whole steps of the micro-kernel.
  [[nodiscard]] int64_t choose_tile_tokens() const {
    const int64_t token_bytes =
        std::max<int64_t>(token_blocks_, 1) * int64_t{sizeof(ActivationBlock)};
    const int64_t most = std::clamp<int64_t>(kTileBytes / token_bytes / 4 * 4, 16, kTileTokens);
    return round_up(ceil_div(tokens_, ceil_div(tokens_, most)), 4);
  }

  [[nodiscard]] int64_t tokens_from(int64_t first) const {
    return std::min(tile_tokens_, tokens_ - first);
  }

  /// Computes the outputs from `begin` to `end`, for the tile that starts at `first_token`.
  void multiply(PanelReader& read_panel, const ActivationBlock* tile, int64_t first_token,
                int64_t begin, int64_t end) const {
    const int64_t tokens = tokens_from(first_token);
    float* c = operands_.out().as<float>() + first_token * outputs_;
    // A short last panel's results go here first.
    std::array<float, kTileTokens * kPanelRows> padded;
    for (int64_t row = begin; row < end; row += kPanelRows) {
      const int64_t rows = std::min(kPanelRows, end - row);
      const bool is_short = rows < kPanelRows;
      std::array<float, kPanelRows> bias{};
      if (const float* all = epilogue_.early_bias()) std::copy_n(all + row, rows, bias.data());
      kernel_.multiply({.results = is_short ? padded.data() : c + row,
                        .stride = is_short ? kPanelRows : outputs_,
                        .bias = bias.data(),
                        .activations = tile,
                        .tokens = tokens,
                        .blocks = blocks_,
                        .panel = read_panel(row)});
      for (int64_t t = 0; is_short && t < tokens; ++t)
        std::copy_n(&padded[t * kPanelRows], rows, c + t * outputs_ + row);
      if (const int64_t done = row + rows; done == end || done - begin == kEpilogueColumns) {
        epilogue_(c + begin, tokens, done - begin);
        begin = done;
      }
    }
  }

  const Operands& operands_;
  const kernel::BlockType* type_;
  int64_t tokens_;
  int64_t features_;
  int64_t outputs_;
  int64_t blocks_;
  QuantizedKernel kernel_;
  int64_t token_blocks_;
  int64_t tile_tokens_;
  Epilogue<float> epilogue_;
};

}  // namespace

void run(const kernel::QuantizedGemm& gemm, const Operands& operands) {
  QuantizedProduct(gemm, operands).run();
}

}  // namespace wick::cpu
