#include "models/transformer/token_inputs.hpp"

#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <limits>

#include "base/fail.hpp"

namespace wick::models {

using std::int64_t;

void check_ids(const Tensor& input_ids) {
  if (input_ids.dim() != 2 || input_ids.size(1) == 0) {
    fail(ErrorKind::Shape, "input_ids must be [batch, tokens], with at least one token, not {}",
         input_ids.shape());
  }
}

void check_each_token(const OptionalTensor& x, int64_t batch, int64_t tokens, const char* name) {
  if (x.defined() && x.shape() != Shape{batch, tokens} && x.shape() != Shape{1, tokens})
    fail(ErrorKind::Shape, "{} must be [{}, {}], not {}", name, batch, tokens, x.shape());
}

Tensor padding_bias(const OptionalTensor& attention_mask) {
  if (!attention_mask.defined()) return {};
  const Tensor masked = attention_mask.unsqueeze(1).unsqueeze(1) == 0;
  return zeros_like(masked, {DType::Float32})
      .masked_fill_(masked, -std::numeric_limits<double>::infinity());
}

Tensor last_tokens(const Tensor& states, int64_t count) {
  if (count < 0) fail(ErrorKind::Value, "logits_to_keep must be 0 or more, not {}", count);
  if (count == 0 || count >= states.size(1)) return states;
  return states.narrow(1, states.size(1) - count, count);
}

}  // namespace wick::models
