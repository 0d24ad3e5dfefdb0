#include "models/transformer/task_head.hpp"

#include <wick/operators.hpp>

namespace wick::models {

TaskHead::TaskHead(HeadSpec spec, std::int64_t width, std::int64_t outputs,
                   const LayerFactory& factory, const Tensor& tied)
    : Parts(factory), spec_(std::move(spec)) {
  make.fan_in_fan_out = false;
  dense_ = add_linear(spec_.dense, width, width, spec_.dense_bias);
  norm_ = add_norm(spec_.norm, width);
  const std::int64_t features = spec_.input == HeadInput::FirstAndMean ? 2 * width : width;
  output_ = add_linear(spec_.output, tied.defined() ? 0 : features, outputs, spec_.bias);
  if (tied.defined()) output_->weight = tied;
  if (!spec_.logit_bias.empty()) logit_bias_ = make.filled({1, outputs}, 0).detach();
}

void TaskHead::members(nn::Members& member) {
  if (!spec_.bias_alias.empty()) member(spec_.bias_alias, output_->bias);
  member.buffer(spec_.logit_bias, logit_bias_);
  Parts::members(member);
}

Tensor TaskHead::forward(const Tensor& states) const {
  Tensor x =
      dropped(spec_.input_scale == 1 ? states : states * spec_.input_scale, spec_.input_dropout);
  if (dense_ != nullptr) x = project(*dense_, x, spec_.activation);
  x = (*output_)(dropped(through(norm_, x), spec_.dropout));
  if (logit_bias_.defined()) x = x + logit_bias_;
  return spec_.softcap ? tanh(x / *spec_.softcap) * *spec_.softcap : x;
}

}  // namespace wick::models
