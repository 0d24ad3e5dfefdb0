// BERT: a bidirectional transformer encoder with learned positions and post-norm residual blocks.
#include <wick/models/bert.hpp>

#include <wick/nn/containers.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include "models/hub/without_weights.hpp"
#include "models/text/configs.hpp"
#include "models/text/layer_factory.hpp"
#include "models/text/pretrained_weights.hpp"
#include "models/text/sublayers.hpp"
#include "models/text/token_inputs.hpp"

namespace wick::models {
namespace {

class BertEmbeddings : public nn::Module {
 public:
  BertEmbeddings(const BertConfig& c, const LayerFactory& make)
      : words_(make.embedding(c.vocab_size, c.hidden_size, c.pad_token_id)),
        positions_(make.embedding(c.max_position_embeddings, c.hidden_size)),
        types_(make.embedding(c.type_vocab_size, c.hidden_size)),
        norm_(make.layer_norm(c.hidden_size, c.layer_norm_eps)),
        dropout_(make.dropout(c.hidden_dropout_prob)) {}

  void members(nn::Members& member) override {
    member("word_embeddings", words_);
    member("position_embeddings", positions_);
    member("token_type_embeddings", types_);
    member("LayerNorm", norm_);
    member("dropout", dropout_);
  }

  [[nodiscard]] Tensor forward(const Tensor& ids, const BertInputs& inputs) const {
    const Tensor& type_ids = inputs.token_type_ids;
    const Tensor x = words_(ids) + (type_ids.defined() ? types_(type_ids) : types_.weight[0]) +
                     position_rows(positions_, inputs.position_ids, 0, ids.size(1));
    return dropout_(norm_(x));
  }

  [[nodiscard]] const Tensor& words() const { return words_.weight; }

 private:
  nn::Embedding words_;
  nn::Embedding positions_;
  nn::Embedding types_;
  nn::LayerNorm norm_;
  nn::Dropout dropout_;
};

/// Ends an attention or feed-forward sublayer: projection, dropout, residual add and LayerNorm.
class BertResidual : public nn::Module {
 public:
  BertResidual(const BertConfig& c, const LayerFactory& make, std::int64_t in_features)
      : dense_(make.linear(in_features, c.hidden_size)),
        norm_(make.layer_norm(c.hidden_size, c.layer_norm_eps)),
        dropout_(make.dropout(c.hidden_dropout_prob)) {}

  void members(nn::Members& member) override {
    member("dense", dense_);
    member("LayerNorm", norm_);
    member("dropout", dropout_);
  }

  [[nodiscard]] Tensor forward(const Tensor& x, const Tensor& residual) const {
    return norm_(add_projection(residual, x, dense_, &dropout_));
  }

 private:
  nn::Linear dense_;
  nn::LayerNorm norm_;
  nn::Dropout dropout_;
};

class BertLayer : public nn::Module {
 public:
  BertLayer(const BertConfig& c, const LayerFactory& make)
      : query_(make.linear(c.hidden_size, c.hidden_size)),
        key_(make.linear(c.hidden_size, c.hidden_size)),
        value_(make.linear(c.hidden_size, c.hidden_size)),
        dropout_(make.dropout(c.attention_probs_dropout_prob)),
        attention_output_(c, make, c.hidden_size),
        intermediate_(make.linear(c.hidden_size, c.intermediate_size)),
        output_(c, make, c.intermediate_size) {}

  void members(nn::Members& member) override {
    member("attention.self.query", query_);
    member("attention.self.key", key_);
    member("attention.self.value", value_);
    member("attention.self.dropout", dropout_);
    member("attention.output", attention_output_);
    member("intermediate.dense", intermediate_);
    member("output", output_);
  }

  [[nodiscard]] Tensor forward(const BertConfig& c, const Tensor& x, const Tensor& padding) const {
    const auto heads = [&](const nn::Linear& project) {
      return split_heads(project(x), c.num_attention_heads);
    };
    const Tensor attended =
        scaled_dot_product_attention(heads(query_), heads(key_), heads(value_),
                                     {.attn_mask = padding,
                                      .dropout_p = dropout_rate(dropout_),
                                      .generator = dropout_.options().generator});
    const Tensor y = attention_output_.forward(merge_heads(attended), x);
    return output_.forward(intermediate_.fused(y, c.hidden_act), y);
  }

 private:
  nn::Linear query_;
  nn::Linear key_;
  nn::Linear value_;
  nn::Dropout dropout_;
  BertResidual attention_output_;
  nn::Linear intermediate_;
  BertResidual output_;
};

/// Holds a checkpoint's task head, so that saving the model keeps it. Nothing runs or trains it.
class UnusedHead : public nn::Module {
 public:
  /// If a masked language model's decoder was tied to the word embeddings, it stays tied, and so
  /// follows their training.
  UnusedHead(StateDict tensors, const Tensor& words, bool may_tie) {
    if (may_tie && tensors.contains(kDecoder) && same_rows(tensors.at(kDecoder), words)) {
      tensors.erase(kDecoder);
      tied_decoder_ = words;
    }
    buffers_.assign(tensors.begin(), tensors.end());
  }

  void members(nn::Members& member) override {
    for (auto& [name, tensor] : buffers_) member.buffer(name, tensor);
    member(kDecoder, tied_decoder_);
  }

 private:
  static constexpr std::string_view kDecoder = "cls.predictions.decoder.weight";

  std::vector<StateDict::Entry> buffers_;
  Tensor tied_decoder_;
};

}  // namespace

struct Bert::Parts {
  Parts(const BertConfig& c, const LayerFactory& make) : embeddings(c, make) {
    for (std::int64_t i = 0; i < c.num_hidden_layers; ++i) layers.push_back(BertLayer(c, make));
    if (c.add_pooling_layer) pooler = make.linear(c.hidden_size, c.hidden_size);
  }

  BertEmbeddings embeddings;
  nn::ModuleList<BertLayer> layers;
  std::optional<nn::Linear> pooler;
  std::optional<UnusedHead> head;
};

Bert::Bert(const BertConfig& config, std::unique_ptr<Parts> parts)
    : config_(config), parts_(std::move(parts)) {}
Bert::Bert(const BertConfig& config, const DrawOptions& options)
    : Bert(config, std::make_unique<Parts>(checked(config), LayerFactory(config.initializer_range,
                                                                         options.generator))) {}
Bert::Bert(Bert&&) noexcept = default;
Bert& Bert::operator=(Bert&&) noexcept = default;
Bert::~Bert() = default;

Bert Bert::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  const Json json = folder.json("config.json");
  BertConfig config = read_bert_config(json);
  BertWeights weights = bert_weights(folder, options);
  config.add_pooling_layer = weights.encoder.contains("pooler.dense.weight");
  Bert model = without_weights([&] { return Bert(config); });
  assign_weights(model, std::move(weights.encoder), options);
  if (!weights.head.empty()) {
    model.parts_->head.emplace(std::move(weights.head), model.parts_->embeddings.words(),
                               json["tie_word_embeddings"].boolean(true));
    model.eval();
  }
  return model;
}

void Bert::members(nn::Members& member) {
  const std::string prefix = parts_->head ? "bert." : "";
  member(prefix + "embeddings", parts_->embeddings);
  member(prefix + "encoder.layer", parts_->layers);
  if (parts_->pooler) member(prefix + "pooler.dense", *parts_->pooler);
  if (parts_->head) member("", *parts_->head);
}

BertOutput Bert::forward(const Tensor& input_ids, const BertInputs& inputs) const {
  const nn::Running running(*this);
  check_ids(input_ids);
  const std::int64_t batch = input_ids.size(0);
  const std::int64_t tokens = input_ids.size(1);
  check_each_token(inputs.attention_mask, batch, tokens, "attention_mask");
  check_each_token(inputs.token_type_ids, batch, tokens, "token_type_ids");
  check_each_token(inputs.position_ids, batch, tokens, "position_ids");

  const Tensor padding = padding_bias(inputs.attention_mask);
  Tensor x = parts_->embeddings.forward(input_ids, inputs);
  for (const BertLayer& layer : parts_->layers) x = layer.forward(config_, x, padding);
  return {x, parts_->pooler ? parts_->pooler->fused(x.select(1, 0), Activation::Tanh) : Tensor()};
}

BertOutput Bert::operator()(const Tensor& input_ids, const BertInputs& inputs) const {
  const auto [hidden, pooled] = forward(input_ids, inputs);
  return {run_forward_hooks({input_ids}, hidden), pooled};
}

Device Bert::device() const { return parts_->embeddings.words().device(); }

}  // namespace wick::models
