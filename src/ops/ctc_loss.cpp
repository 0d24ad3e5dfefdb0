// Connectionist temporal classification (CTC) loss, by the forward algorithm in log space. An
// alignment of a target of S labels passes through 2S + 1 states: the labels, and blanks around
// each. The loss sums over all alignments one time step at a time, in a kernel or else in
// ops, for which autograd supplies the backward pass.
#include <limits>

#include "ops/dimensions.hpp"
#include "ops/loss.hpp"
#include "ops/positions.hpp"
#include "ops/require.hpp"

namespace wick {
namespace {

/// A finite stand-in for log(0), because `logaddexp` of two infinities has a gradient of NaN.
constexpr double kLogZero = -1e30;

Tensor as_integers(const Tensor& x, const char* name) {
  if (category(x.dtype()) != Category::Integer)
    fail(ErrorKind::DType, "{} must be integers, not {}", name, x.dtype());
  return to(x, DType::Int64);
}

/// Checks `count` lengths from 0 to `most`, and returns them as [N, 1].
Tensor checked_lengths(const Tensor& given, const char* name, int64_t count, int64_t most) {
  if (given.dim() > 1 || given.numel() != count)
    fail(ErrorKind::Shape, "{} must hold {} lengths, not {}", name, count, given.shape());
  const Tensor lengths = reshape(as_integers(given, name), {count, 1});
  require_all(logical_and(lengths >= 0, lengths <= most),
              "a length is negative, or more than the input or the targets have room for");
  return lengths;
}

/// Returns the targets as [N, S] on `device`, each padded with blanks.
Tensor padded_targets(const Tensor& targets, const Tensor& given_lengths, int64_t blank,
                      Device device) {
  const bool joined = targets.dim() == 1;
  const int64_t longest = joined || given_lengths.device().is_cpu()
                              ? max(given_lengths).item<int64_t>()
                              : targets.size(1);
  if (joined && sum(given_lengths).item<int64_t>() != targets.numel()) {
    fail(ErrorKind::Shape, "the target lengths add up to {}, but there are {} joined labels",
         sum(given_lengths).item<int64_t>(), targets.numel());
  }
  const Tensor labels = to(as_integers(targets, "the targets"), device);
  const Tensor lengths = to(given_lengths, device);
  const Tensor places = arange(longest, {.device = device});
  const Tensor used = places < lengths;
  if (!joined) return where(used, narrow(labels, 1, 0, longest), blank);
  const Tensor starts = cumsum(lengths, 0) - lengths;
  return where(
      used, view(gather(labels, 0, flatten(where(used, starts + places, 0))), used.shape()), blank);
}

/// The forward variables (alpha), [T + 1, N, states]: the log-probability of being in each state
/// after each number of steps.
Tensor forward_variables(const Tensor& emissions, const Tensor& states) {
  const int64_t count = states.size(1);
  // A path may jump over a blank only between two labels that differ.
  const Tensor jumps = masked_fill(zeros_for(states.shape(), emissions),
                                   states == pad(states, {2, 0}).narrow(1, 0, count), kLogZero);
  std::vector<Tensor> steps{
      pad(zeros_for({states.size(0), 1}, emissions), {0, count - 1}, {.value = kLogZero})};
  for (const Tensor& emitted : unbind(emissions)) {
    const Tensor earlier = pad(steps.back(), {2, 0}, {.value = kLogZero});
    const Tensor arriving =
        logaddexp(narrow(earlier, 1, 1, count), narrow(earlier, 1, 0, count) + jumps);
    steps.push_back(logaddexp(steps.back(), arriving) + emitted);
  }
  return stack(steps);
}

/// The loss of each sequence, which is infinite if it cannot be aligned. The tensors are [T, N, C],
/// [N, 2S + 1], [N, 1] and [N, 1].
Tensor composed_ctc_losses(const Tensor& log_probs, const Tensor& states,
                           const Tensor& input_lengths, const Tensor& target_lengths) {
  const Tensor times = lying_along(arange(log_probs.size(0), {.device = log_probs.device()}), 0, 3);
  const Tensor scores = clamp_min(where(times < input_lengths, log_probs, kLogZero), kLogZero);
  const Tensor emissions = gather(scores, 2, expand(states, {log_probs.size(0), -1, -1}));
  const Tensor last = gather(forward_variables(emissions, states), 0,
                             expand(input_lengths, {1, -1, states.size(1)}))[0];

  // A path ends on the last label or on the blank after it.
  const Tensor ends = 2 * target_lengths + arange(2, {.device = log_probs.device()});
  Tensor losses = -logsumexp(gather(pad(last, {1, 0}, {.value = kLogZero}), 1, ends), 1);
  if (is_recorded({log_probs})) {
    // PyTorch's gradient includes the probabilities, which the backward of a `log_softmax` cancels.
    // This term adds them too, and its value is 0.
    const Tensor mass = sum(exp(scores), {0, 2});
    losses = losses + (mass - detach(mass));
  }
  return masked_fill(losses, losses > -kLogZero / 2, std::numeric_limits<double>::infinity());
}

/// Like `composed_ctc_losses`, for contiguous tensors.
Tensor fused_ctc_losses(const Tensor& log_probs, const Tensor& states, const Tensor& input_lengths,
                        const Tensor& target_lengths) {
  Tensor losses = allocate({states.size(0)}, log_probs.dtype(), log_probs.device());
  const Tensor alphas = allocate({states.size(0), log_probs.size(0), states.size(1)},
                                 losses.dtype(), losses.device());
  launch(kernel::Ctc{}, {losses, alphas}, {log_probs, states, input_lengths, target_lengths});
  record(
      losses, {log_probs}, save(log_probs, states, input_lengths, target_lengths, alphas, losses),
      [](const Tensor& upstream, const Tensor& log_probs, const Tensor& states, const Tensor& steps,
         const Tensor& lengths, const Tensor& alphas, const Tensor& losses) {
        if (is_recorded({upstream, log_probs})) {
          // The caller's own tensor would run its hooks in this inner pass too.
          const Tensor copy = clone(log_probs);
          return grad({composed_ctc_losses(copy, states, steps, lengths)}, {copy},
                      {.grad_outputs = {upstream}, .create_graph = true})[0];
        }
        Tensor dlog_probs = allocate_like(log_probs, log_probs.dtype());
        launch(kernel::Ctc{.backward = true}, {dlog_probs},
               {log_probs, states, steps, lengths, alphas, losses, contiguous(upstream)});
        return dlog_probs;
      });
  return losses;
}

/// Puts a blank before each label of [N, S], and one after the last.
Tensor ctc_states(const Tensor& labels, int64_t blank) {
  return contiguous(pad(flatten(pad(unsqueeze(labels, 2), {1, 0}, {.value = blank}), 1), {0, 1},
                        {.value = blank}));
}

}  // namespace

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, const CtcLossOptions& options) {
  const Op op("ctc_loss");
  WICK_AUTOCAST(ctc_loss, log_probs, targets, input_lengths, target_lengths, options);
  if ((log_probs.dim() != 2 && log_probs.dim() != 3) || log_probs.numel() == 0) {
    fail(ErrorKind::Shape, "the input must be [T, N, C] or [T, C], and not empty, not {}",
         log_probs.shape());
  }
  check_floating(log_probs, "the input");
  const bool batched = log_probs.dim() == 3;
  const Tensor x = widened(batched ? log_probs : unsqueeze(log_probs, 1));
  const Tensor labels = batched ? targets : raised_to_rank(targets, 2);
  if (labels.dim() != 1 && (labels.dim() != 2 || labels.size(0) != x.size(1)))
    fail(ErrorKind::Shape, "the targets must be [{}, S] or one vector, not {}", x.size(1),
         targets.shape());
  if (options.blank < 0 || options.blank >= x.size(2))
    fail(ErrorKind::Index, "the blank {} is not one of the {} classes", options.blank, x.size(2));
  const Tensor steps = checked_lengths(input_lengths, "input_lengths", x.size(1), x.size(0));
  const Tensor lengths =
      checked_lengths(target_lengths, "target_lengths", x.size(1), labels.size(-1));

  const Tensor counts = to(lengths, x.device());
  const Tensor states =
      ctc_states(padded_targets(labels, lengths, options.blank, x.device()), options.blank);
  Tensor losses = device_runs(kernel::Ctc{}, x)
                      ? fused_ctc_losses(contiguous(x), states,
                                         clone(to(steps, x.device()), {MemoryFormat::Contiguous}),
                                         clone(counts, {MemoryFormat::Contiguous}))
                      : composed_ctc_losses(x, states, to(steps, x.device()), counts);
  if (options.zero_infinity) losses = masked_fill(losses, isposinf(losses), 0);
  if (options.reduction == Reduction::Mean) losses = losses / clamp_min(flatten(counts), 1);
  return to(reduced(batched ? losses : losses[0], options.reduction), log_probs.dtype());
}

}  // namespace wick
