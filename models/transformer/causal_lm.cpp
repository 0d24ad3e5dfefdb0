#include <wick/models/causal_lm.hpp>

#include <wick/ops.hpp>

#include "base/fail.hpp"
#include "models/transformer/cache_access.hpp"
#include "models/transformer/token_inputs.hpp"

namespace wick::models {

Tensor CausalLM::forward(const Tensor& input_ids, const CausalLMInputs& inputs) const {
  const nn::Running running(*this);
  check_ids(input_ids);
  const std::int64_t batch = input_ids.size(0);
  const std::int64_t tokens = input_ids.size(1);
  const std::int64_t past = inputs.cache != nullptr ? inputs.cache->length() : 0;
  check_each_token(inputs.position_ids, batch, tokens, "position_ids");
  check_each_token(inputs.attention_mask, batch, past + tokens, "attention_mask");
  const detail::InferenceWithCache inference(inputs.cache);
  const Tensor all = logits(input_ids, inputs);
  if (all.dim() != 3 || all.size(0) != batch || all.size(2) != vocab_size()) {
    fail(ErrorKind::Shape, "a language model's logits must be [{}, tokens, {}], not {}", batch,
         vocab_size(), all.shape());
  }
  Tensor kept = last_tokens(all, inputs.logits_to_keep);
  if (inputs.cache != nullptr) detail::CacheAccess::commit(*inputs.cache, tokens);
  return kept;
}

}  // namespace wick::models
