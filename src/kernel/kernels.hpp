// Everything that a device can be asked to do. Each descriptor lists its operands as
// `outputs <- inputs`, where `?` marks one that may be left out. The ops have checked the shapes,
// and no output overlaps itself or an input, unless it is that very input.
#pragma once

#include <wick/scalar.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <variant>

#include "kernel/formula.hpp"
#include "kernel/view.hpp"

namespace wick::kernel {

/// y <- up to three inputs, which broadcast to y and may have any dtype. They are converted to the
/// accumulator type of `dtype`. On any device, an input may be a 0-d view of host memory.
struct Map {
  Formula formula;
  DType dtype;
};

/// y <- x, broadcast and cast.
struct Copy {};

/// y[i] = start + i * step, for a contiguous 1-d y. With an `end`, the second half counts back from
/// it, so that both ends are exact.
struct Range {
  Scalar start;
  Scalar step;
  std::optional<Scalar> end;
};

/// y <- start?. Fills a contiguous y from the Philox blocks that begin at `offset`. In a graph,
/// `start` holds the seed, and what to add to the offset, as two int64.
struct Random {
  enum class Kind : std::uint8_t { Uniform, Normal, Bernoulli, Integer, Permutation };
  Kind kind;
  /// Uniform: from and to. Normal: mean and deviation. Bernoulli: the probability of a value, and
  /// that value. Integer: low and high.
  Scalar first = 0;
  Scalar second = 0;
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;

  /// Whether a block gives two draws of 64 bits, not four of 32.
  [[nodiscard]] bool draws_wide(DType dtype) const {
    return kind >= Kind::Integer || dtype == DType::Float64;
  }
};

/// values?, indices? <- x, along one axis, which has size 1 in the outputs.
struct Reduce {
  enum class Kind : std::uint8_t { Sum, Max, Min };
  Kind kind;
  int64_t axis;
  /// Divides a sum.
  int64_t divisor = 1;
};

/// y <- x, index. y and the int64 index have one shape, which fits in x's off the axis.
struct Gather {
  int64_t axis;
};

/// y <- index, src, of one shape. Each element of y takes in its terms in order. A bad index leaves
/// y as it was on the CPU; a GPU skips that term.
struct Scatter {
  enum class Kind : std::uint8_t { Assign, Add, Multiply, Max, Min };
  Kind kind;
  int64_t axis;
};

/// values, indices? <- x, factors?. All are contiguous [outer, length, inner], and the scan runs
/// along the length. A recurrence is values[i] = x[i] + factors[i] * values[i - 1].
struct Scan {
  enum class Kind : std::uint8_t { Sum, Product, LogSumExp, Max, Min, Recurrence };
  Kind kind;
  bool backward = false;
};

/// indices[rows, k] <- x[rows, n]: where the first k of each row's stable order stand. NaN is the
/// largest. Both are contiguous, and x is int64, float32 or float64.
struct Sort {
  bool descending;
};

/// positions[rows, m] <- sorted[rows, n], values[rows, m]: how many of a row are below each value,
/// or with `right` not above it. The dtypes and layouts are those of `Sort`.
struct Search {
  bool right;
};

/// condition <-. It is an error unless the 0-d bool is true. A GPU reports that at its next wait.
struct Require {
  /// It lasts as long as the process.
  const char* message;
};

/// What a product applies to its sums: a bias by column, then a residual, then this.
using Epilogue = std::optional<Formula>;

/// c[..., M, N] <- a[..., M, K], b[..., K, N], bias[N]?, residual?, scale[N]?. c and the last three
/// are contiguous; a and b have c's leading sizes and any strides.
struct Gemm {
  Epilogue activation = {};
  /// b is likely to come again unchanged, so it is worth keeping packed.
  bool b_is_weight = false;
  /// The sums are multiplied by `scale`, before the bias. b may then be int8.
  bool scaled = false;
};

/// One spatial axis of a sliding window.
struct Window {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
};

/// Images are dense channels-last [N, C, H, W]. A weight is [out, C / groups, kH, kW], with any
/// strides.
struct Conv {
  enum class Pass : std::uint8_t {
    Forward,    ///< y <- x, weight, bias?, residual?, scale?
    InputGrad,  ///< dx <- dy, weight
    WeightGrad  ///< dweight <- x, dy
  };
  Pass pass;
  std::array<Window, 2> windows;
  int64_t groups = 1;
  Epilogue activation = {};
  /// Each channel's sums are multiplied by its `scale`, before the bias.
  bool scaled = false;
};

/// Over dense channels-last images. Forward: y, positions? <- x. Backward: dx <- dy, positions?.
/// Max pooling's positions are h * W + w, in integers as wide as the accumulator type.
struct Pool {
  enum class Kind : std::uint8_t { Max, Average };
  Kind kind;
  /// With none, they are chosen to give the pooled size.
  std::optional<std::array<Window, 2>> windows = {};
  bool count_include_pad = true;
  /// 0 for none.
  int64_t divisor_override = 0;
  bool backward = false;
};

/// y, mean, invstd, running_mean?, running_var? <- x, weight?, bias?, running_mean?, running_var?.
/// Training takes the running statistics as outputs, and evaluation as inputs. All are dense, and
/// the channels are innermost.
struct BatchNorm {
  bool training;
  double momentum;
  double eps;
  bool relu;
  /// y is max-pooled over these. Two more outputs? then hold the maxima's positions, as a `Pool`
  /// gives them, and the elements of x that stand there.
  std::optional<std::array<Window, 2>> pooled = {};
};

/// dx?, dweight, dbias <- x, weight?, bias?, mean, invstd, dy.
struct BatchNormGrad {
  bool training;
  bool relu;
  /// dy is pooled, and forward's two more outputs follow it.
  std::optional<std::array<Window, 2>> pooled = {};
};

/// y, mean?, invstd? <- x, weight?, bias?, along the last dimension. All are contiguous. RMS norm
/// is the form that is not centred.
struct LayerNorm {
  double eps;
  bool centred;
};

/// dx, dweight?, dbias? <- x, weight?, mean, invstd, dy. The two optional outputs go together.
struct LayerNormGrad {
  bool centred;
};

/// y <- x, or backward dx <- y, dy, along the last dimension. All are contiguous.
struct Softmax {
  bool log;
  bool backward = false;
};

/// Over contiguous logits[rows, classes] and int64 targets[rows].
/// Forward: losses[rows], shares[rows]? <- logits, targets, weight?. A share is what a row adds to
/// the divisor of a mean.
/// Backward: dlogits <- logits, targets, weight?, grad, divisor?. `grad` is 0-d or [rows].
struct CrossEntropy {
  int64_t ignore_index;
  double smoothing;
  bool backward = false;
};

/// Tensors are [batch, heads, tokens, width], with contiguous rows. k and v may have fewer heads.
/// The additive mask and the bools that dropout keeps are [batch, heads, queries, keys].
/// Forward: y, statistics? <- q, k, v, mask?, kept?.
/// Backward: dq, dk, dv <- q, k, v, mask?, kept?, y, statistics, dy.
/// The contiguous statistics are two for each query: its largest score, and one over its sum.
struct Attention {
  double scale;
  /// Query i sees the keys up to i + reach.
  int64_t reach;
  /// What dropout multiplies by.
  double kept_scale = 1;
  bool backward = false;
};

/// One step of an LSTM, between its products. All are contiguous: states are [N, H], and sums and
/// gates are [N, 4 * H], in the order input, forget, candidate, output.
/// Forward: gates, c, h <- from_input, from_state, previous_c. The gates' sums are the first two.
/// Backward: dsums, dprevious_c <- gates, previous_c, c, dh, dc.
struct LstmGates {
  bool backward = false;
};

/// What a schedule changes. Adam's momentum is its first beta.
struct Rates {
  double lr;
  double momentum;
};

/// An optimizer's step on any number of parameters, which are 1-d, contiguous and of one dtype.
/// Each has `kOutputs` outputs: itself, three buffers?, a float64 with the product of NAdam's
/// momenta so far?, and an int64 that counts its steps?.
/// The inputs are a gradient for each, then skip?, then rates?. Nothing changes if the bool `skip`
/// is set. In a graph, `rates` holds the bits of the `Rates` to use.
struct Step {
  /// The first buffer has the momentum, and the second the squares. With a third, Adam keeps their
  /// maximum (AMSGrad), and RMSprop the mean that centres them.
  static constexpr int kBuffers = 3;
  static constexpr int kOutputs = kBuffers + 3;

  enum class Rule : std::uint8_t { Sgd, Adam, RmsProp, Adagrad, NAdam };
  Rule rule;
  Rates rates;
  double weight_decay = 0;
  bool maximize = false;
  double eps = 0;
  /// How much of the squares' average a step keeps: Adam's second beta, or RMSprop's alpha.
  double smoothing = 0;
  bool decoupled_weight_decay = false;
  double lr_decay = 0;
  double dampening = 0;
  bool nesterov = false;
  double momentum_decay = 0;
};

/// gradients..., overflowed <- scale. Divides gradients like a step's by the float32 scale, and
/// sets the bool `overflowed` if any is not finite.
struct Unscale {};

using Kernel =
    std::variant<Map, Copy, Range, Random, Reduce, Gather, Scatter, Scan, Sort, Search, Require,
                 Gemm, Conv, Pool, BatchNorm, BatchNormGrad, LayerNorm, LayerNormGrad, Softmax,
                 CrossEntropy, Attention, LstmGates, Step, Unscale>;

template <class T, class... Options>
constexpr bool kIsOneOf = (std::same_as<T, Options> || ...);

/// For the kernels that take a fixed number.
constexpr int kMaxOperands = 8;

/// Optional operands at the end of a list may be missing from it.
struct Operands {
  std::span<const View> outputs;
  std::span<const View> inputs;

  [[nodiscard]] const View& out(std::size_t i = 0) const { return at(outputs, i); }
  [[nodiscard]] const View& in(std::size_t i = 0) const { return at(inputs, i); }

 private:
  static const View& at(std::span<const View> views, std::size_t i) {
    static constexpr View kAbsent;
    return i < views.size() ? views[i] : kAbsent;
  }
};

}  // namespace wick::kernel
