#include <wick/models/transformer.hpp>

#include "models/hub/folder_writing.hpp"
#include "models/transformer/cache_access.hpp"
#include "models/transformer/network.hpp"
#include "models/transformer/saving.hpp"

namespace wick::models {

Transformer::Transformer(std::unique_ptr<Network> network) : network_(std::move(network)) {}
Transformer::Transformer(Transformer&&) noexcept = default;
Transformer& Transformer::operator=(Transformer&&) noexcept = default;
Transformer::~Transformer() = default;

void Transformer::members(nn::Members& member) { member("", *network_); }

TransformerOutput Transformer::forward(const Tensor& input, const TransformerInputs& inputs) const {
  const detail::InferenceWithCache inference(inputs.cache);
  TransformerOutput output = network_->forward(input, inputs);
  if (inputs.cache != nullptr)
    detail::CacheAccess::commit(*inputs.cache, output.last_hidden_state.size(1));
  return output;
}

TransformerOutput Transformer::operator()(const Tensor& input,
                                          const TransformerInputs& inputs) const {
  TransformerOutput output;
  const auto seen = [&]() -> Tensor& {
    return output.logits.defined() ? output.logits : output.last_hidden_state;
  };
  const Tensor replaced = run_with_hooks({input}, [&](const auto& in) {
    output = forward(in[0], inputs);
    return seen();
  });
  seen() = replaced;
  return output;
}

void Transformer::save_pretrained(const std::filesystem::path& folder) const {
  write_folder(folder,
               [&](const std::filesystem::path& staging) { write_model_files(*this, staging); });
}

Head Transformer::head() const { return network_->head(); }
const std::vector<std::string>& Transformer::labels() const { return network_->labels; }
std::string Transformer::config() const { return present_config(*network_); }
Device Transformer::device() const { return network_->first_weight().device(); }

}  // namespace wick::models
