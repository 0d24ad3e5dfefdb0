// Causal attention over a paged KV cache, for a batch of tokens from any number of sequences.
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <optional>

namespace wick {

/// The tokens in one page of a KV cache.
constexpr std::int64_t kPageTokens = 64;

/// One layer's pages, in float32, float16 or bfloat16. Each page is contiguous, but the first
/// dimension may have any stride. Slots that no token has filled may hold anything.
struct KeyValuePages {
  /// [pages, KV heads, head_dim, kPageTokens].
  Tensor keys;
  /// [pages, KV heads, kPageTokens, head_dim].
  Tensor values;
};

/// Where a batch's tokens belong. All three are int64, and on the CPU whatever the device.
struct TokenPlaces {
  /// [sequences, most pages]: each sequence's pages in order. Entries are read only for the pages
  /// that a token of the batch attends to.
  Tensor page_table;
  /// [tokens]: each token's row of the table. A sequence's tokens are adjacent and in order.
  Tensor sequences;
  /// [tokens]: each token's position in its sequence.
  Tensor positions;
};

struct PagedAttentionOptions {
  /// These three are as for `scaled_dot_product_attention`.
  std::optional<double> scale = {};
  std::optional<std::int64_t> window = {};
  std::optional<double> softcap = {};
};

/// Stores the tokens' keys and values, [tokens, KV heads, head_dim], in their pages. Each query of
/// [tokens, heads, head_dim] then attends to its sequence, up to its own position. The result is
/// float32, of the queries' shape, and has no gradient. On the CPU, a token's result has the same
/// bits whatever else is in the batch.
Tensor paged_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                       const KeyValuePages& pages, const TokenPlaces& places,
                       const PagedAttentionOptions& options = {});

}  // namespace wick
