#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <span>
#include <vector>

#include "ops/paged_attention.hpp"

namespace wick::models {

/// The new tokens of any number of sequences, in one row without padding, for a decoder with a
/// paged KV cache.
struct RaggedBatch {
  /// [1, tokens], on the model's device.
  Tensor ids = {};
  TokenPlaces places = {};
  /// Each block's pages.
  std::span<const KeyValuePages> pages = {};
  /// For each token, the length of sequence that dynamic RoPE and LongRoPE scale it for.
  std::vector<std::int64_t> rope_lengths = {};
  /// The indices of the tokens whose logits are wanted, in order. There may be none.
  std::vector<std::int64_t> wanted = {};
};

}  // namespace wick::models
