#include "optim/step_state.hpp"

#include <bit>

#include "ops/op.hpp"
#include "optim/runs.hpp"
#include "tensor/capture.hpp"

namespace wick::detail {

using optim::Optimizer;

void StepState::add_outputs(std::vector<Tensor>& outputs, const Optimizer::Update& update,
                            int buffers) {
  // State is made on first use, and follows a parameter that has been cast or moved.
  const OutsideCapture once;
  const Tensor& parameter = update.parameter;
  Kept& kept = kept_[update.index];
  outputs.push_back(real_run(parameter));
  for (int i = 0; i < buffers; ++i) {
    Tensor& buffer = kept.buffers[i];
    if (!buffer.defined()) buffer = zeros_like(parameter);
    buffer = with_strides(to(buffer, parameter.device(), parameter.dtype()), parameter.strides());
    outputs.push_back(real_run(buffer));
  }
  outputs.resize(outputs.size() + kept.buffers.size() - buffers);
  if (buffers > 0)
    kept.count = to(kept.count.defined() ? kept.count : full({}, 0), parameter.device());
  outputs.push_back(buffers > 0 ? kept.count : Tensor());
}

void StepState::apply(const Optimizer& optimizer, const kernel::Kernel& step, int buffers,
                      const std::vector<Optimizer::Update>& updates, const OptionalTensor& skip) {
  Tensor live_rates;
  if (Capture* capture = thread_state().capture) {
    live_rates = capture->live([rates = optimizer.rates_, buffers] {
      if (buffers == 0 && rates->momentum != 0) {
        fail(ErrorKind::Value, "the optimizer had no momentum when it was captured: capture again");
      }
      return std::bit_cast<Capture::Live>(kernel::Rates{rates->lr, rates->momentum});
    });
  }
  optim::for_each_run(updates, &Optimizer::Update::parameter,
                      [&](std::span<const Optimizer::Update> run) {
                        std::vector<Tensor> outputs;
                        std::vector<Tensor> inputs;
                        for (const Optimizer::Update& update : run) {
                          if (update.parameter.numel() == 0) continue;
                          add_outputs(outputs, update, buffers);
                          inputs.push_back(real_run(update.grad));
                        }
                        if (inputs.empty()) return;
                        inputs.push_back(skip.defined() ? to(skip, inputs[0].device()) : Tensor());
                        inputs.push_back(live_rates);
                        launch_lists(step, outputs, inputs);
                      });
}

}  // namespace wick::detail
