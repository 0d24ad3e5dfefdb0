#pragma once

#include <wick/nn/lora.hpp>

#include <cstdint>

#include "models/transformer/parts.hpp"

namespace wick::models {

/// Maps hidden states, of each token or pooled, to logits.
class TaskHead : public Parts {
 public:
  /// The output layer's weight is `tied`, if that is defined.
  TaskHead(HeadSpec spec, std::int64_t width, std::int64_t outputs, const LayerFactory& factory,
           const Tensor& tied = {});

  void members(nn::Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& states) const;

  [[nodiscard]] const HeadSpec& spec() const { return spec_; }
  /// Whether the output layer's weight is this table, with no adapter on top.
  [[nodiscard]] bool is_tied_to(const Tensor& words) const {
    return output_->weight.is_same(words) && !nn::has_lora(*output_);
  }

 private:
  HeadSpec spec_;
  const nn::Linear* dense_;
  const nn::Layer* norm_;
  nn::Linear* output_;
  Tensor logit_bias_;
};

}  // namespace wick::models
