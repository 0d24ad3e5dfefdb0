// The architectures of GGUF that Wick has, with their tensors' names in llama.cpp and transformers.
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <span>
#include <string_view>

namespace wick::models::gguf {

/// The names of a layer, without ".weight" or ".bias".
struct LayerName {
  std::string_view gguf;
  std::string_view transformers;
};

struct Architecture {
  std::string_view name;
  std::string_view model_type;
  /// What the names in transformers start with, other than the head's.
  std::string_view prefix;
  std::string_view block_prefix;
  std::span<const LayerName> outer;
  /// A block's layers, which llama.cpp has under "blk." and the block's index.
  std::span<const LayerName> block;
  LayerName head;
  /// llama.cpp's RoPE rotates neighbouring features, so it reorders each head's queries and keys.
  bool interleaves_rope = false;
  /// The file has each norm's weight plus 1.
  bool shifts_norms = false;
};

std::span<const Architecture> architectures();

enum class RopeOrder : std::uint8_t { Halves, Neighbours };

/// Whether a layer's rows are among those that `interleaves_rope` reorders.
bool is_rotated(const LayerName& layer);
/// Reorders the rows of each head, from the other order to `order`.
Tensor in_rope_order(const Tensor& rows, std::int64_t head_dim, RopeOrder order);

/// Llama 3's RoPE scaling, as the divisor of pair `i`'s frequency, which rope_freqs.weight lists.
struct Llama3Scaling {
  [[nodiscard]] double divisor(std::int64_t i, std::int64_t pairs) const;

  double theta;
  double factor;
  double low_freq_factor = 1;
  double high_freq_factor = 4;
  std::int64_t original_length = 8192;
};

/// The factor that YaRN usually puts on RoPE's sines and cosines.
double yarn_magnitude(double factor);

/// Gemma 3 divides its attention scores by the root of this. GGUF has no key for it, and llama.cpp
/// knows the one model that differs, of 27B, by its number of layers.
constexpr std::int64_t gemma_attention_divisor(std::int64_t layers, std::int64_t width,
                                               std::int64_t heads, std::int64_t head_dim) {
  return layers == 62 ? width / heads : head_dim;
}

}  // namespace wick::models::gguf
