// A linear layer and its cross-entropy, a chunk of rows at a time. Each chunk is a checkpoint, so
// backward computes its logits again, and frees them before it takes the next.
#include "ops/dimensions.hpp"
#include "ops/loss.hpp"

namespace wick {
namespace {

/// `operands` are the rows, the linear weight, the target, the bias and the classes' weights. The
/// result is in the accumulator dtype.
Tensor loss_of_rows(const std::vector<Tensor>& operands, CrossEntropyOptions options) {
  const Tensor& x = operands[0];
  const Tensor& weight = operands[1];
  const Tensor bias = operands[3].defined() ? flatten(to(operands[3], x.dtype())) : Tensor();
  const Tensor logits = linear(x, as_rows(to(weight, x.dtype())), {bias});
  options.weight = operands[4];
  return cross_entropy(widened(view(logits, with_sizes(leading(x, 1), leading(weight, 1)))),
                       operands[2], options);
}

/// Each row's loss, with the logits of at most `rows` rows in memory.
Tensor chunked_losses(const std::vector<Tensor>& operands, int64_t rows,
                      CrossEntropyOptions options) {
  options.reduction = Reduction::None;
  // A checkpoint takes only the tensors that are there.
  Shape places;
  std::vector<Tensor> given;
  for (int64_t i = 0; i < std::ssize(operands); ++i) {
    if (!operands[i].defined()) continue;
    places.push_back(i);
    // The gradients of the weight and the bias add up over the chunks, so they need float32.
    const bool accumulates = (i == 1 || i == 3) && is_recorded({operands[i]});
    given.push_back(accumulates ? widened(operands[i]) : operands[i]);
  }
  const auto of_chunk = [places, options, count = operands.size()](const std::vector<Tensor>& in) {
    const Op op("linear_cross_entropy");
    std::vector<Tensor> all(count);
    for (std::size_t i = 0; i < in.size(); ++i) all[places[i]] = in[i];
    return std::vector{loss_of_rows(all, options)};
  };
  const std::vector<Tensor> targets = split(operands[2], rows);
  std::vector<Tensor> losses;
  for (const Tensor& chunk : split(operands[0], rows)) {
    given[0] = chunk;
    given[2] = targets[losses.size()];
    losses.push_back(checkpoint(of_chunk, given)[0]);
  }
  return cat(losses);
}

/// The divisor of a mean over class numbers: the total weight of those that are not ignored.
Tensor counted_weight(const Tensor& target, const OptionalTensor& weight, int64_t ignore_index) {
  const Tensor numbers = to(target, DType::Int64);
  const Tensor counted = numbers != ignore_index;
  return sum(weight.defined() ? take(weight, where(counted, numbers, 0)) * counted : counted);
}

void check_linear_loss(const Tensor& x, const Tensor& linear_weight, const Tensor& target,
                       const LinearCrossEntropyOptions& options) {
  if ((x.dim() != 1 && x.dim() != 2) || linear_weight.dim() < 2 ||
      (x.dim() == 1 && linear_weight.dim() > 2) || x.size(-1) != linear_weight.size(-1)) {
    fail(ErrorKind::Shape,
         "the input and the linear weight must be [N, D] and [C, ..., D], or [D] and [C, D], not "
         "{} and {}",
         x.shape(), linear_weight.shape());
  }
  if (x.dim() == 2 && (target.dim() == 0 || target.size(0) != x.size(0)))
    fail(ErrorKind::Shape, "the target {} must have the rows of {}", target.shape(), x.shape());
  check_floating(x, "the input");
  check_dtype(linear_weight, x.dtype(), "the linear weight, like the input,");
  if (options.linear_bias.defined()) {
    check_shape(options.linear_bias, leading(linear_weight, 1), "the bias");
    check_dtype(options.linear_bias, x.dtype(), "the bias, like the input,");
  }
  if (options.batch_chunk_size.value_or(1) < 1)
    fail(ErrorKind::Value, "batch_chunk_size must be positive, not {}", *options.batch_chunk_size);
}

}  // namespace

Tensor linear_cross_entropy(const Tensor& x, const Tensor& linear_weight, const Tensor& target,
                            const LinearCrossEntropyOptions& options) {
  const Op op("linear_cross_entropy");
  WICK_AUTOCAST(linear_cross_entropy, x, linear_weight, target, options);
  check_linear_loss(x, linear_weight, target, options);
  // Each chunk reads the weight and writes its gradient, which fewer rows would not pay for.
  constexpr int64_t kFewestRows = 256;
  const int64_t rows = options.batch_chunk_size.value_or(
      std::max(rows_per_piece(leading(linear_weight, 1).numel()), kFewestRows));
  const Tensor class_weights = options.weight.defined() ? widened(options.weight) : Tensor();
  const std::vector<Tensor> operands{x, linear_weight, target, options.linear_bias, class_weights};
  const CrossEntropyOptions loss{
      {}, options.ignore_index, options.reduction, options.label_smoothing};
  Tensor y;
  if (x.dim() == 1 || x.size(0) <= rows) {
    y = loss_of_rows(operands, loss);
  } else if (options.reduction == Reduction::Mean && !is_floating_point(target.dtype())) {
    y = sum(chunked_losses(operands, rows, loss));
    y = y / counted_weight(target, class_weights, options.ignore_index);
  } else {
    y = reduced(chunked_losses(operands, rows, loss), options.reduction);
  }
  // Under autocast the loss stays in float32, as that of `cross_entropy` does.
  return thread_state().autocasts() ? y : to(y, result_type({x, target}));
}

}  // namespace wick
