#pragma once

#include "models/serving/text_network.hpp"
#include "models/transformer/network.hpp"

namespace wick::models {

/// One of Wick's own transformers, as the network of a task.
class TransformerNetwork final : public TextNetwork {
 public:
  explicit TransformerNetwork(Transformer model) : model_(std::move(model)) {}

  nn::Module& module() override { return model_; }
  Transformer& transformer() override { return model_; }
  Device device() const override { return model_.device(); }
  BatchRules batch_rules() const override {
    // RoBERTa has a table of one type, which a pair's second text gets too.
    return {.reads_type_ids = spec().stack.tokens()->type_count > 1};
  }
  std::int64_t max_length() const override { return spec().last_stack().max_length; }

  bool pools() const override { return spec().contrastive.has_value(); }
  std::int64_t width() const override {
    return pools() ? spec().contrastive->width : spec().stack.width;
  }
  Tensor encode(const Batch& batch, bool first_only) const override {
    return pools() ? network().features(batch.input_ids, batch.inputs)
                   : network().encode(batch.input_ids, batch.inputs, first_only);
  }

  const std::vector<std::string>& labels() const override { return model_.labels(); }
  Json problem_type() const override {
    const Origin& origin = network().origin;
    return origin.keeps_labels ? origin.config["problem_type"] : Json::parse("null", "");
  }
  Tensor logits(const Batch& batch) const override {
    return network().logits(batch.input_ids, batch.inputs);
  }

 private:
  [[nodiscard]] const Network& network() const { return Network::of(model_); }
  [[nodiscard]] const Spec& spec() const { return network().spec(); }

  Transformer model_;
};

}  // namespace wick::models
