#include "models/transformer/stack.hpp"

#include <wick/operators.hpp>

#include "base/fail.hpp"
#include "models/transformer/relative_bias.hpp"
#include "models/transformer/token_inputs.hpp"

namespace wick::models {

using std::int64_t;

Stack::Stack(const StackSpec& spec, const LayerFactory& factory, const Tensor& shared_words)
    : Parts(factory.of(spec)),
      spec_(spec),
      embeddings_(add("", make_embeddings(spec, make, shared_words))),
      input_norm_(add_norm(spec.input_norm, spec.width)) {
  for (const BlockSpec& block : spec.blocks) {
    const int64_t index = std::ssize(blocks_);
    blocks_.push_back(add(spec.block_prefix + std::to_string(index),
                          std::make_unique<Block>(block, index, spec.width, make)));
  }
  if (const RelativeBiasSpec& bias = spec.relative_bias; !bias.table.empty())
    relative_bias_ = add(bias.table, make.table(bias.buckets, spec.blocks[0].attention.heads));
  final_norm_ = add_norm(spec.final_norm, spec.width);
  for (const RopeSpec& rope : spec.ropes)
    frequencies_.push_back(rotary_frequencies(rope, 0, make.device));
}

Pass Stack::begin_pass(const Tensor& x, const TransformerInputs& inputs, int64_t past) const {
  const int64_t total = past + x.size(1);
  check_each_token(inputs.attention_mask, x.size(0), total, "attention_mask");
  Pass pass{
      .causal = spec_.causal, .bias = padding_bias(inputs.attention_mask), .cache = inputs.cache};
  if (relative_bias_ != nullptr) {
    if (total > spec_.max_length) {
      fail(ErrorKind::Shape, "there are {} tokens, but the model takes at most {}", total,
           spec_.max_length);
    }
    const Tensor bias =
        relative_bias(spec_.relative_bias, spec_.causal, relative_bias_->weight, x.size(1), total);
    pass.bias = pass.bias.defined() ? pass.bias + bias : bias;
  }
  if (spec_.ropes.empty()) return pass;
  const Tensor& given = inputs.position_ids;
  const Tensor positions =
      given.defined() ? given : arange(past, total, {.device = x.device()}).unsqueeze(0);
  for (std::size_t i = 0; i < spec_.ropes.size(); ++i) {
    const RopeSpec& rope = spec_.ropes[i];
    Tensor frequencies = frequencies_[i];
    if (depends_on_length(rope)) {
      const int64_t length = given.defined() ? given.max().item<int64_t>() + 1 : total;
      if (length > rope.original_length) frequencies = rotary_frequencies(rope, length, x.device());
    }
    pass.ropes.emplace_back(frequencies, positions, rope.attention_factor);
  }
  return pass;
}

Tensor Stack::forward(const Tensor& input, const TransformerInputs& inputs, const Memory& memory,
                      bool first_only) const {
  if (inputs.cache != nullptr && !spec_.causal)
    fail(ErrorKind::Value, "only a decoder takes a KV cache");
  const int64_t past = inputs.cache != nullptr ? inputs.cache->length() : 0;
  Tensor x = embeddings_->forward(input, inputs, past);
  x = dropped(through(input_norm_, x), spec_.input_dropout);
  Pass pass = begin_pass(x, inputs, past);
  pass.memory = memory.states;
  pass.memory_bias = padding_bias(memory.attention_mask);
  // A hook must see every token.
  first_only = first_only && !is_watched() && !blocks_.back()->is_watched();
  for (const Block* block : blocks_) {
    const bool skips =
        active(spec_.layer_drop) > 0 &&
        dropped(ones({}, {.device = x.device()}), spec_.layer_drop).item<double>() == 0;
    if (!skips) x = block->forward(x, pass, first_only && block == blocks_.back());
  }
  return dropped(through(final_norm_, x), spec_.final_dropout);
}

Tensor Stack::frequencies_for(std::size_t index, const RaggedBatch& batch) const {
  const RopeSpec& rope = spec_.ropes[index];
  const std::vector<int64_t>& lengths = batch.rope_lengths;
  if (!depends_on_length(rope) || std::ranges::max(lengths) <= rope.original_length)
    return frequencies_[index];
  std::vector<Tensor> rows;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const bool repeats = i > 0 && lengths[i] == lengths[i - 1];
    rows.push_back(repeats ? rows.back() : rotary_frequencies(rope, lengths[i], Device::cpu()));
  }
  return stack(rows);
}

Tensor Stack::forward(const RaggedBatch& batch) const {
  const Tensor positions = batch.places.positions.to(batch.ids.device()).unsqueeze(0);
  Tensor x = through(input_norm_, embeddings_->forward(batch.ids, {.position_ids = positions}, 0));
  Pass pass{.causal = true, .ragged = &batch};
  for (std::size_t i = 0; i < spec_.ropes.size(); ++i)
    pass.ropes.emplace_back(frequencies_for(i, batch), positions, spec_.ropes[i].attention_factor);
  for (const Block* block : blocks_) x = block->forward_ragged(x, pass, block == blocks_.back());
  return x.defined() ? through(final_norm_, x) : x;
}

}  // namespace wick::models
