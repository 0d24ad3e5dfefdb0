#include "train/train_step.hpp"

#include <wick/ops.hpp>

#include "train/scores.hpp"

namespace wick::cli {

Tensor TrainStep::step_eagerly(const data::Batch& batch) {
  optimizer_.zero_grad();
  const Tensor loss = loss_of(job_, outputs_of(job_, batch[0].to(device_)), batch[1].to(device_));
  parallel_.backward(loss, static_cast<double>(batch[1].size(0)));
  if (const auto norm = job_.recipe.max_grad_norm)
    optim::clip_grad_norm_(job_.network->parameters(), *norm);
  optimizer_.step();
  return loss.detach();
}

Tensor TrainStep::step(const data::Batch& batch) {
  if (device_.is_cpu() || distributed::get_world_size() > 1 || !job_.recipe.replays_graph)
    return step_eagerly(batch);
  // The first step is eager, because cuDNN cannot benchmark its algorithms during graph capture.
  const bool first = inputs_.empty();
  if (first) inputs_ = {empty_like(batch[0].to(device_)), empty_like(batch[1].to(device_))};
  if (first || batch[0].shape() != inputs_[0].shape()) return step_eagerly(batch);
  if (!graph_) graph_.emplace(device_, [&] { loss_ = step_eagerly(inputs_); });
  for (std::size_t i = 0; i < batch.size(); ++i) inputs_[i].copy_(batch[i]);
  graph_->replay();
  return loss_.clone();
}

}  // namespace wick::cli
