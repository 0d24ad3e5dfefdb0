#include "stepper.hpp"

#include <wick/ops.hpp>

namespace wick::cli {

Tensor Stepper::step_eagerly(const data::Batch& batch) {
  optimizer_.zero_grad();
  const Tensor loss = cross_entropy(classifier_.logits(batch[0]), batch[1]);
  loss.backward();
  optimizer_.step();
  return loss.detach();
}

Tensor Stepper::step(const data::Batch& batch) {
  const Device device = batch[0].device();
  if (device.is_cpu()) return step_eagerly(batch);
  // The first step is eager, because cuDNN cannot try its algorithms in a capture.
  const bool first = inputs_.empty();
  if (first) inputs_ = {empty_like(batch[0]), empty_like(batch[1])};
  if (first || batch[0].shape() != inputs_[0].shape()) return step_eagerly(batch);
  if (!graph_) graph_.emplace(device, [&] { loss_ = step_eagerly(inputs_); });
  for (std::size_t i = 0; i < batch.size(); ++i) inputs_[i].copy_(batch[i]);
  graph_->replay();
  return loss_.clone();
}

}  // namespace wick::cli
