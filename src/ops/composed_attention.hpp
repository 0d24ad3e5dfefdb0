// Attention composed of ordinary ops. It serves devices that lack the fused kernel, masks that need
// a gradient, and gradients of higher order.
#pragma once

#include <atomic>
#include <limits>

#include "ops/op.hpp"

namespace wick {

/// What a mask adds to a score to hide its key.
constexpr double kHiddenScore = -std::numeric_limits<double>::infinity();

/// The operands as kernel::Attention takes them, except that the mask may still broadcast, or be
/// undefined.
struct AttentionInputs {
  Tensor q;
  Tensor k;
  Tensor v;
  Tensor mask;
  /// In a captured graph, this says where dropout's draws start.
  Tensor draws_start = {};

  [[nodiscard]] Shape scores() const { return {q.size(0), q.size(1), q.size(2), k.size(2)}; }
};

/// Computes attention and records its gradient. If there are more scores than one chunk holds, both
/// passes go a chunk at a time, so their memory is linear in the length of the sequence.
Tensor composed_attention(const AttentionInputs& in, const kernel::Attention& how);

/// The gradients of q, k and v, in ops that can be differentiated again. This stores all the
/// scores.
Gradients composed_attention_gradients(const AttentionInputs& in, const kernel::Attention& how,
                                       const Tensor& grad);

/// The most scores in a chunk, unless one query has more. Only tests change it.
std::atomic<int64_t>& attention_chunk_scores();

}  // namespace wick
