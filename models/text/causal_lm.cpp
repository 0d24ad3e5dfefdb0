#include <wick/models/causal_lm.hpp>

#include <wick/autograd.hpp>
#include <wick/models/gpt2.hpp>
#include <wick/models/llama.hpp>

#include <optional>

#include "base/fail.hpp"
#include "models/hub/model_folder.hpp"
#include "models/text/causal_pass.hpp"
#include "models/text/configs.hpp"
#include "models/text/token_inputs.hpp"

namespace wick::models {

KeyValueCache& KeyValueCache::operator=(KeyValueCache&& other) noexcept {
  layers_ = std::exchange(other.layers_, {});
  length_ = std::exchange(other.length_, 0);
  return *this;
}

void KeyValueCache::crop(std::int64_t length) {
  if (length < 0 || length > length_)
    fail(ErrorKind::Value, "cannot crop a cache of {} tokens to {}", length_, length);
  length_ = length;
}

std::unique_ptr<CausalLM> CausalLM::from_pretrained(std::string_view name,
                                                    const PretrainedOptions& options) {
  if (describes_gpt2(ModelFolder(name, options.files).json("config.json")))
    return std::make_unique<GPT2>(GPT2::from_pretrained(name, options));
  return std::make_unique<Llama>(Llama::from_pretrained(name, options));
}

Tensor CausalLM::forward(const Tensor& input_ids, const CausalLMInputs& inputs) const {
  const nn::Running running(*this);
  check_ids(input_ids);
  const std::int64_t kept = inputs.logits_to_keep;
  if (kept < 0) fail(ErrorKind::Value, "logits_to_keep must be 0 or more, not {}", kept);
  const GradMode recording(is_grad_enabled() && inputs.cache == nullptr);
  std::optional<nn::EvalMode> no_dropout;
  if (inputs.cache != nullptr) no_dropout.emplace();
  const detail::CausalPass pass(input_ids, inputs);
  Tensor hidden = hidden_states(input_ids, pass);
  if (kept > 0 && kept < hidden.size(1)) hidden = hidden.narrow(1, hidden.size(1) - kept, kept);
  Tensor logits = head().forward(hidden);
  pass.finish();
  return logits;
}

}  // namespace wick::models
