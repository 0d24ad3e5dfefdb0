// Everything that a device can be asked to do. Each descriptor lists its operands as
// `outputs <- inputs`, where `?` marks one that may be left out. The ops have checked the shapes,
// and no output overlaps itself or an input, unless it is that very input.
#pragma once

#include <wick/scalar.hpp>

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>

#include "kernel/formula.hpp"
#include "kernel/view.hpp"

namespace wick::kernel {

/// y <- the formula's inputs, which broadcast to y and may have any dtype. They are converted to
/// the accumulator type of `dtype`. On any device, an input may be a 0-d view of host memory.
struct Map {
  Formula formula;
  DType dtype;
};

/// y <- x, broadcast and cast.
struct Copy {
  /// Bit i is set if dimension i of x is read backwards.
  std::uint64_t flipped = 0;
};

/// y[i] = start + i * step, for a contiguous 1-d y. With an `end`, the second half counts back from
/// it, so that both ends are exact.
struct Range {
  Scalar start;
  Scalar step;
  std::optional<Scalar> end;
};

/// y <- start?, parameters?. Fills a contiguous y from the Philox blocks that begin at counter
/// `offset`. In a CUDA graph, `start` holds two int64: the seed, and a number to add to the offset.
/// Gamma and Poisson take a counter for each element, and contiguous parameters like y.
struct Random {
  enum class Kind : std::uint8_t {
    Uniform,
    Normal,
    Bernoulli,
    Integer,
    Permutation,
    Gamma,
    Poisson
  };
  Kind kind;
  /// These are the bounds for Uniform and Integer, and the mean and the standard deviation for
  /// Normal. For Bernoulli, they are the probability of a nonzero value, and that value. For Gamma,
  /// the first is the least result.
  Scalar first = 0;
  Scalar second = 0;
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;

  /// Whether a Philox block gives two draws of 64 bits, rather than four of 32.
  [[nodiscard]] bool draws_wide(DType dtype) const {
    return kind >= Kind::Integer || dtype == DType::Float64;
  }
};

/// values?, indices? <- x, along one axis, which has size 1 in the outputs.
struct Reduce {
  enum class Kind : std::uint8_t { Sum, Product, Max, Min };
  Kind kind;
  int64_t axis;
  /// A sum is divided by this, to give a mean.
  int64_t divisor = 1;
  /// If set, what is reduced is this formula of the inputs, which is never stored. A second input
  /// broadcasts to x, and a third is a number.
  std::optional<Formula> term = {};
};

/// y <- x, index. y and the int64 index have the same shape, which is no larger than x's in any
/// dimension but the axis.
struct Gather {
  int64_t axis;
};

/// y <- index, src, which have the same shape. Each element of y gets its updates in index order.
/// After a bad index, the CPU leaves y unchanged, and a GPU skips only that update.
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

/// indices[rows, k] <- x[rows, n]: the first k indices of each row's stable argsort. NaN is the
/// largest value. Both are contiguous, and x is int64, float32 or float64.
struct Sort {
  bool descending;
};

/// positions[rows, m] <- sorted[rows, n], values[rows, m]: searchsorted. It counts the elements of
/// a row that are less than each value or, with `right`, not greater. The dtypes and layouts are
/// those of `Sort`.
struct Search {
  bool right;
};

/// positions[count, rank] <- mask: the coordinates of the true elements of a contiguous mask, in
/// row-major order. The op has counted them.
struct NonZero {};

/// The product of a sparse matrix and a dense one (SpMM), for each sample of a batch:
///
///   y[b, o, r, i] = the sum over row r's entries e of weights[b, e] * x[b, o, columns[b, e], i]
///
/// The matrix is in compressed sparse row form: row r has the entries from starts[b, r] to before
/// starts[b, r + 1]. All operands are contiguous.
/// Forward: y <- x, weights, starts, columns.
/// For the weights' gradient: dweights <- x, dy, rows, columns, where `rows` has each entry's row.
struct SparseProduct {
  /// An entry with this row or column is left out. Unlike a weight of 0, it hides an infinity.
  static constexpr int64_t kAbsent = int64_t{1} << 62;
  bool for_weights = false;
};

/// condition <-. It is an error unless the 0-d bool is true. A GPU reports the error at its next
/// synchronisation.
struct Require {
  /// The text must live as long as the process.
  const char* message;
};

/// The activation in the epilogue of a GEMM or a convolution. It comes after the bias and the
/// residual.
using Epilogue = std::optional<Formula>;

/// c[..., M, N] <- a[..., M, K], b[..., K, N], bias[N]?, residual?. c and the last two
/// are contiguous; a and b have c's leading sizes and any strides. Only floats have an epilogue.
struct Gemm {
  Epilogue activation = {};
  /// b is likely to be used again unchanged, so it is worth prepacking.
  bool b_is_weight = false;
};

/// Converts between a matrix and its quantized blocks, which are uint8 [rows, bytes of a row].
/// kernel/block_types.hpp describes their formats and their interleaving. All are contiguous.
struct Blocks {
  enum class Pass : std::uint8_t {
    Quantize,     ///< blocks <- float32 matrix
    Dequantize,   ///< float32 matrix <- blocks, int64 rows[n]?
    Interleave,   ///< blocks <- rows in GGUF's order
    Deinterleave  ///< rows in GGUF's order <- blocks
  };
  Pass pass;
  /// A `BlockType`'s code.
  std::uint8_t format;
};

/// c[M, N] <- a[M, K], weight, bias[N]?, residual?, scale[N]?: a times the transposed weight, with
/// each 32 elements of a rounded to int8. All are contiguous, and all but the weight are float32.
/// A row of c never depends on the other rows of a.
struct QuantizedGemm {
  /// The code of the weight's `BlockType`. Without one, the weight is int8 [N, K], and `scale`
  /// multiplies the sums before the bias.
  std::optional<std::uint8_t> format;
  Epilogue activation = {};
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
    InputGrad,  ///< dx <- dy, weight, bias?
    WeightGrad  ///< dweight <- x, dy
  };
  Pass pass;
  std::array<Window, 2> windows;
  int64_t groups = 1;
  Epilogue activation = {};
  /// Each channel's sums are multiplied by its `scale`, before the bias.
  bool scaled = false;
};

/// Affine quantization: the integer q stands for scale * (q - zero_point).
struct Grid {
  float scale = 1;
  std::int32_t zero_point = 0;
};

/// y <- x, addend?, which are dense and have the same strides. Each is uint8 or int8 on its grid,
/// or without an addend, one may be float32. y is their sum, clamped and then rounded to its grid,
/// with ties to even.
struct Requantize {
  Grid y = {};
  Grid x = {};
  Grid addend = {};
  float lowest = -std::numeric_limits<float>::infinity();
  float highest = std::numeric_limits<float>::infinity();
};

/// y <- a, b, b_zero_points[N]?, bias[N]?, residual?, b_scales[N]?: the exact sums of products of
/// uint8 or int8, less their zero points, of which b's are int32. The shapes and layouts are those
/// of `Gemm` or, with `windows`, of a forward `Conv`. An int32 bias is added to the sums, which an
/// int32 y then holds. Otherwise they are multiplied by the scales of a and b, and a float32 bias
/// is added. A float32 y has an epilogue, and an 8-bit one is rounded to `y`.
struct IntegerProduct {
  Grid a = {};
  Grid y = {};
  std::optional<std::array<Window, 2>> windows = {};
  int64_t groups = 1;
  Epilogue activation = {};
  /// The last step for an 8-bit y, whose addend is the residual.
  std::optional<Requantize> then = {};
  /// As for `Gemm`.
  bool b_is_weight = false;
};

/// scores[rows, targets] <- x[rows, features], and an ensemble of decision trees in the operands
/// that kernel/forest.hpp describes. Each row's scores combine the leaves that it reaches.
struct Forest {
  enum class Kind : std::uint8_t { Sum, Min, Max };
  Kind kind;
};

/// Over dense channels-last images. Forward: y, positions? <- x. Backward: dx <- dy, positions?.
/// Max pooling's positions are h * W + w, in integers as wide as the accumulator type. Without
/// them, the CPU also max-pools uint8 and int8.
struct Pool {
  enum class Kind : std::uint8_t { Max, Average };
  Kind kind;
  /// Without windows, the pooling is adaptive: they are chosen to give the output's size.
  std::optional<std::array<Window, 2>> windows = {};
  bool count_include_pad = true;
  /// If not 0, an average divides by this.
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
  /// If set, y is max-pooled with these windows. Two more optional outputs then hold the maxima's
  /// positions, as a `Pool` gives them, and the elements of x at those positions.
  std::optional<std::array<Window, 2>> pooled = {};
};

/// dx?, dweight, dbias <- x, weight?, bias?, mean, invstd, dy.
struct BatchNormGrad {
  bool training;
  bool relu;
  /// If set, dy has the pooled shape, and forward's two extra outputs follow it as inputs.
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

/// Over x[N, C, positions], which is contiguous or, like the other operands of its shape, has the
/// channels innermost. `mean` and `invstd` are [N, groups].
/// Forward: y, mean, invstd <- x, weight?, bias?.
/// Backward: dx, dweight, dbias <- x, weight?, mean, invstd, dy. The last two outputs are [N, C],
/// with each sample's share.
struct GroupNorm {
  double eps;
  bool backward = false;
};

/// y <- x, or backward dx <- y, dy. All are contiguous, and the softmax runs along the last
/// dimension.
struct Softmax {
  bool log;
  bool backward = false;
  /// If set, the operands are [outer, length, inner] instead, and it runs along the length.
  bool strided = false;
};

/// Over contiguous logits[rows, classes] and int64 targets[rows].
/// Forward: losses[rows], shares[rows]? <- logits, targets, weight?. A share is what a row adds to
/// the divisor of a mean.
/// Backward: dlogits <- logits, targets, weight?, grad, divisor?. `grad` is 0-d or [rows].
/// A weight and label smoothing never come together.
struct CrossEntropy {
  int64_t ignore_index;
  double smoothing;
  bool backward = false;
};

/// The CTC loss of each sequence. All operands are contiguous: log_probs is [T, N, C], the int64
/// `states` are [N, 2 * S + 1], with a blank around each label, and `alphas` is [N, T, 2 * S + 1].
/// Forward: losses, alphas <- log_probs, states, input_lengths, target_lengths.
/// Backward: dlog_probs <- the same four, alphas, losses, dlosses.
struct Ctc {
  bool backward = false;
};

/// Scaled dot-product attention. Tensors are [batch, heads, tokens, width], with contiguous rows. k
/// and v may have fewer heads (GQA). The additive `mask` is [batch, heads, queries, keys].
/// Forward: y, statistics? <- q, k, v, mask?.
/// Backward: dq, dk, dv <- q, k, v, mask?, y, statistics, dy.
/// `statistics` is contiguous, and holds each query's online softmax state: its largest score, and
/// one over its sum of exponentials.
struct Attention {
  double scale;
  /// Query i attends to the keys from i + first_offset to i + last_offset, both included. That band
  /// is the causal mask and the sliding window. Without either, the offsets are minus the number of
  /// queries, and the number of keys.
  int64_t first_offset;
  int64_t last_offset;
  /// If not 0, a scaled score s becomes softcap * tanh(s / softcap), before the mask is added.
  double softcap = 0;
  /// Dropout keeps the weights for which this Bernoulli kernel would draw a nonzero float32, in a
  /// contiguous tensor of the mask's shape. Each pass draws again, so no mask is stored.
  std::optional<Random> dropout = {};
  bool backward = false;
};

/// y, key_pages, value_pages <- q, k, v, page_table, sequences, positions: what
/// ops/paged_attention.hpp describes. q, k and v are float32, with contiguous rows.
struct PagedAttention {
  static constexpr int64_t kPageTokens = 64;
  double scale;
  /// A query attends to this many keys at most, its own among them.
  int64_t window;
  /// As for `Attention`.
  double softcap = 0;
};

/// y[rows, ·] <- x[rows, ·]: the discrete Fourier transform of each row, times `scale`. y is
/// contiguous, and x has any strides, so its rows may be overlapping frames of one signal. Both
/// have single precision, or both double. If one is real, with rows of n, the other has only the
/// first n / 2 + 1 frequencies. A real x needs the forward transform, and a real y the inverse.
struct Fft {
  /// The exponent's sign is positive for the inverse transform, and negative for the forward one.
  bool inverse = false;
  double scale = 1;
};

/// Decomposes each matrix of x[..., M, N], which has any strides, and is float32, float64 or
/// complex128. The outputs are contiguous. The first is always the int32 info[...], which is 0, or
/// the row at which Cholesky or LU failed, or 1 if x is not finite or an iteration did not
/// converge. Vectors are written as rows, so those matrices are transposed.
struct Decomposition {
  enum class Kind : std::uint8_t {
    Cholesky,     ///< info, u <- x, of which it reads the upper triangle
    Lu,           ///< info, lu, int32 pivots <- x, in LAPACK's packed form
    UnpivotedLu,  ///< the same, with no row swapped
    Qr,           ///< info, packedᵀ, tau, qᵀ? <- x, in LAPACK's packed form
    Eigh,         ///< info, values, vectorsᵀ? <- x, of which it reads the lower triangle
    Svd,          ///< info, values, uᵀ?, vh? <- a square x
    Eig           ///< info, values, vectorsᵀ? <- x, in double. The results are complex
  };
  Kind kind;
};

/// x[..., N, K] <- a[..., N, N], b[..., N, K]: the solution of a × x = b, for a triangular a. x is
/// contiguous, and the inputs have any strides. The dtypes are those of `Decomposition`.
struct TriangularSolve {
  bool upper;
  /// The diagonal counts as all ones.
  bool unit = false;
};

/// order[..., M] <- pivots[..., K]: the int64 rows of a matrix, in the order that the int32 swaps
/// of its LU decomposition leave them in. Both are contiguous.
struct Pivots {};

/// The pointwise part of one LSTM step. All operands are contiguous: states are [N, H], and sums
/// and gates are [N, 4 * H], in the order input, forget, candidate, output.
/// Forward: gates, c, h <- from_input, from_state, previous_c. The first two inputs add up to the
/// gates' pre-activation sums.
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
    std::variant<Map, Copy, Range, Random, Reduce, Gather, Scatter, Scan, Sort, Search, NonZero,
                 SparseProduct, Require, Gemm, Blocks, QuantizedGemm, Conv, Requantize,
                 IntegerProduct, Forest, Pool, BatchNorm, BatchNormGrad, LayerNorm, LayerNormGrad,
                 GroupNorm, Softmax, CrossEntropy, Ctc, Attention, PagedAttention, Fft,
                 Decomposition, TriangularSolve, Pivots, LstmGates, Step, Unscale>;

template <class T, class... Options>
constexpr bool kIsOneOf = (std::same_as<T, Options> || ...);

/// The most inputs, or outputs, of a kernel that takes a fixed number of them.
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
