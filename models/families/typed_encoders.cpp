// `Bert` and `ViT`: transformers with a config struct and a `forward` of their own.
#include "base/fail.hpp"
#include "models/families/config_structs.hpp"
#include "models/families/families.hpp"
#include "models/families/labels.hpp"
#include "models/families/loading.hpp"

namespace wick::models {

Bert::Bert(Transformer model) : model_(std::move(model)), config_(bert_config(model_)) {
  train(model_.training());
}

Bert::Bert(const BertConfig& config, const DrawOptions& options)
    : Bert(build_transformer(to_json(config), {.generator = options.generator},
                             config.add_pooling_layer)) {}

Bert Bert::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  check_family(read_config(folder), "bert");
  return Bert(load_transformer(folder, options, {.head = Head::None}));
}

BertOutput Bert::forward(const Tensor& input_ids, const BertInputs& inputs) const {
  const TransformerOutput output = model_.forward(
      input_ids, {inputs.attention_mask, inputs.token_type_ids, inputs.position_ids});
  return {output.last_hidden_state, output.pooler_output};
}

BertOutput Bert::operator()(const Tensor& input_ids, const BertInputs& inputs) const {
  BertOutput output;
  output.last_hidden_state = run_with_hooks({input_ids}, [&](const auto& in) {
    output = forward(in[0], inputs);
    return output.last_hidden_state;
  });
  return output;
}

ViT::ViT(Transformer model) : model_(std::move(model)), config_(vit_config(model_)) {
  train(model_.training());
}

ViT::ViT(const ViTConfig& config, const DrawOptions& options)
    : ViT(build_transformer(to_json(config), {.generator = options.generator})) {}

ViT ViT::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  const Json config = read_config(folder);
  if (is_timm(config))
    config["architecture"].refuse("but Wick has only transformers' ViTs, not timm's");
  check_family(config, "vit");
  return ViT(load_transformer(folder, options, {}));
}

void ViT::reset_classifier(std::int64_t num_classes, const DrawOptions& options) {
  if (num_classes < 0 || num_classes > kMostClasses) {
    fail(ErrorKind::Value, "reset_classifier: num_classes must be from 0 to {}, not {}",
         kMostClasses, num_classes);
  }
  Network::of(model_).reset_head(num_classes == 0 ? Head::None : Head::Classification,
                                 numbered_labels(num_classes, ""), options.generator);
  config_.num_classes = num_classes;
}

Tensor ViT::features(const Tensor& x) const { return Network::of(model_).features(x, {}); }

Tensor ViT::forward(const Tensor& x) const {
  return model_.head() == Head::None ? features(x) : Network::of(model_).logits(x, {});
}

}  // namespace wick::models
