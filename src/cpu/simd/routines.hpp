// The table of SIMD routines, which are compiled once for each instruction set and chosen at run
// time. Each is a small leaf function over contiguous memory. Cache blocking and threading are
// plain code, compiled once. The tail of an array goes through the same instructions as its body,
// so no result depends on an element's position or alignment.
#pragma once

#include <wick/half.hpp>

#include <array>
#include <span>
#include <string_view>
#include <tuple>

#include "base/sizes.hpp"
#include "kernel/step_terms.hpp"

namespace wick::cpu {

// The micro-kernel's register tile is MR rows by NR columns, where NR is 2 or 4 vectors. With AVX2,
// 6 × 2 accumulators, 2 loads of B and 1 broadcast of A fill 15 of the 16 registers. With AVX-512
// or NEON, 6 × 4 accumulators, 4 loads and 1 broadcast fill 29 of the 32.
constexpr int kMR = 6;
constexpr int kMaxNRVectors = 4;
/// Up to this many rows of A, dot products with the unpacked weights beat packing them.
constexpr int kMaxGemvRows = 4;

/// A stretch of K within a row of A. The offset is from the row's pointer.
struct Segment {
  int64_t offset;
  int64_t length;
};

/// Two addresses that the micro-kernel prefetches every step or two along K, and then advances by
/// `step` bytes. They need not be valid. A tile prefetches nothing if `first` has reached `end`.
struct PrefetchStreams {
  std::uintptr_t first;
  std::uintptr_t second;
  int64_t step;
  std::uintptr_t end;
};

/// The rows of A that the next strip reads. Each tile prefetches `bytes_per_tile` more of each row.
struct NextRows {
  std::uintptr_t start;
  int64_t stride;
  int64_t bytes_per_tile;
};

/// The part of an epilogue that a kernel applies to its sums while they are still in registers.
template <class T>
struct Finish {
  /// If not 0, a residual lies this many bytes from each result, and is added to it.
  int64_t residual_offset = 0;
  /// Whether a ReLU follows, whose results are cut off at `ceiling`.
  bool clamps = false;
  T ceiling = 0;
};

/// The arguments of the micro-kernel: a strip of register tiles of C = A × B, side by side. A row
/// of A is a pointer and a list of segments, so a convolution needs no im2col copy of its patches.
template <class T>
struct Strip {
  const T* const* a_rows = nullptr;
  std::span<const Segment> segments;
  /// The distance between successive elements of a segment.
  int64_t a_step = 1;
  /// The first tile's panel. It has a row of whole vectors for each element of the segments.
  const T* b = nullptr;
  int64_t b_stride = 0;
  int64_t panel_stride = 0;
  T* const* c_rows = nullptr;
  int64_t first_column = 0;
  int64_t tiles = 0;
  /// The columns of each tile: NR, or fewer at the right edge of C.
  int64_t columns = 0;
  /// The sums are added to C if `accumulate` is set, and otherwise to the bias, if there is one.
  /// The bias is indexed by the column of C.
  const T* bias = nullptr;
  bool accumulate = false;
  PrefetchStreams streams = {};
  NextRows next_rows = {};
  Finish<T> finish = {};
};

/// The micro-kernel for each size of tile, indexed by [rows - 1][vectors - 1].
template <class T>
using MicroKernels = std::array<std::array<void (*)(const Strip<T>&), kMaxNRVectors>, kMR>;

/// c[i][j] = dot(a[i], b[j]), where a is contiguous and each row has `depth` elements. The array is
/// indexed by the number of rows of a, minus 1.
template <class T, class Weight = T>
using GemvRoutines = std::array<void (*)(T* c, int64_t c_stride, const T* a, const Weight* b,
                                         int64_t b_stride, int64_t columns, int64_t depth),
                                kMaxGemvRows>;

/// c = c * scale + bias + residual, and then an optional ReLU. Any pointer may be null, and the
/// bias is ignored without a scale. The residual has the layout of c. Scale and bias are by column.
template <class T>
struct EpilogueArgs {
  const T* scale;
  const T* bias;
  const T* residual;
  bool relu;
};

/// The input of a depthwise convolution's weight gradient: a pointer for each output pixel, and
/// each tap's offset from that pointer.
template <class T>
struct Taps {
  std::span<const T* const> pixels;
  std::span<const Segment> taps;
  int64_t channels;
};

/// Where one tap's channels start, from a pixel's source and in the weights.
struct DepthwiseTap {
  int64_t source;
  int64_t weight;
};

/// Some output pixels of a depthwise convolution, which all have the same taps.
template <class T>
struct DepthwisePixels {
  std::span<const T* const> sources;
  T* const* results;
  std::span<const DepthwiseTap> taps;
  const T* weights;
  const T* bias;
  int64_t channels;
  Finish<T> finish;
};

/// The per-channel terms of y = (x - mean) * scale + shift, over rows of `channels`.
template <class T>
struct ChannelAffine {
  const T* mean;
  const T* scale;
  const T* shift;
  int64_t channels;
  bool relu;
};

/// One destination row of a pooling. Pixel i reads the source at each of `rows`, and at each of the
/// columns from `columns[starts[i]]` up to, but not including, `columns[starts[i + 1]]`.
template <class T>
struct PoolRow {
  using Position = std::conditional_t<sizeof(T) == 4, std::int32_t, int64_t>;

  T* destination;
  int64_t row;
  int64_t width;
  const T* source;
  int64_t source_width;
  int64_t channels;
  std::span<const int64_t> rows;
  const int64_t* starts;
  const int64_t* columns;
};

/// The parameters of a layer norm, or of an RMS norm if it is not `centred`. The weight and the
/// bias may be null.
template <class T>
struct RowNorm {
  const T* weight;
  const T* bias;
  int64_t length;
  bool centred;
};

template <class T>
struct RowMoments {
  T mean;
  T invstd;
};

/// One query's dot products with a block of keys. A score is `product * scale + mask`. The mask may
/// be null.
template <class T>
struct Scores {
  T* products;
  const T* mask;
  int64_t count;
  T scale;
};

/// The state of an online softmax: the running maximum and sum of one query's scores.
template <class T>
struct OnlineSoftmax {
  T largest;
  /// The sum of e^(score - largest).
  T sum;
};

/// Some rows of a sparse matrix, as `kernel::SparseProduct` describes it.
template <class T>
struct SparseRows {
  const int64_t* starts;
  const int64_t* columns;
  const T* weights;
  int64_t count;
};

constexpr int64_t kSoftmaxColumns = 128;

/// A matrix with contiguous rows.
struct Columns {
  int64_t rows;
  int64_t columns;
  int64_t stride;
};

/// One kind of reduction, of a matrix whose rows are `stride` apart.
template <class T>
struct FoldRoutines {
  /// Gives a result for each row.
  void (*runs)(T* results, const T* x, int64_t stride, int64_t rows, int64_t columns);
  /// Gives a result for each column.
  void (*columns)(T* results, const T* x, int64_t stride, int64_t rows, int64_t columns);
};

template <class T>
struct ReduceRoutines {
  /// These are indexed by `kernel::Reduce::Kind`. Integers have no product.
  std::array<FoldRoutines<T>, 4> folds;
  /// The position of the first element that equals `value`, or that is NaN. There must be one.
  int64_t (*find)(const T* x, int64_t count, T value);
  /// Each column's minimum, or for the second routine its maximum, and the first row that has it.
  std::array<
      void (*)(T* values, T* places, const T* x, int64_t stride, int64_t rows, int64_t columns), 2>
      winning_rows;
};

using kernel::StepTerms;

/// A run of one parameter, with the buffers of a `kernel::Step`. Those that it lacks are null.
template <class T>
struct StepRun {
  T* values;
  T* momenta;
  T* squares;
  T* third;
  const T* grads;
  int64_t count;
};

template <class T>
struct Routines {
  using Position = typename PoolRow<T>::Position;

  /// The elements in one vector.
  int64_t lanes;
  /// NR, the columns of a full register tile and of a panel of B.
  int64_t nr;
  /// The micro-kernel's steps along K between two prefetches.
  int64_t steps_per_prefetch;
  MicroKernels<T> micro_kernels;
  GemvRoutines<T> gemv;
  void (*epilogue)(T* c, int64_t stride, int64_t rows, int64_t columns,
                   const EpilogueArgs<T>& args);
  /// Copies rows, and pads each with zeros to whole vectors.
  void (*pack_rows)(T* to, int64_t to_stride, const T* from, int64_t from_stride, int64_t rows,
                    int64_t columns);
  /// to[j][i] = from[i][j].
  void (*transpose)(T* to, int64_t to_stride, const T* from, int64_t from_stride, int64_t rows,
                    int64_t columns);
  void (*depthwise)(const DepthwisePixels<T>& pixels);
  /// The weights are [tap][channel].
  void (*add_depthwise_weight_grad)(const Taps<T>& x, const T* dy, T* dweights);

  /// y = matrix × x, where the rows of both have `width` elements.
  void (*sparse_product)(T* y, const SparseRows<T>& matrix, const T* x, int64_t width);

  T (*sum)(const T* x, int64_t count);
  void (*sum_columns)(T* sums, const T* x, int64_t stride, int64_t rows, int64_t columns);
  void (*softmax)(T* y, const T* x, int64_t count, bool log);
  void (*softmax_grad)(T* dx, const T* y, const T* dy, int64_t count, bool log);
  /// These take the softmax down each column of a matrix, of at most `kSoftmaxColumns`.
  void (*softmax_columns)(T* y, const T* x, const Columns& matrix, bool log);
  void (*softmax_columns_grad)(T* dx, const T* y, const T* dy, const Columns& matrix, bool log);
  T (*dot)(const T* a, const T* b, int64_t count);
  /// x = (x + shift) * scale.
  void (*shift_and_scale)(T* x, int64_t count, T shift, T scale);

  RowMoments<T> (*moments)(const T* x, int64_t count, double eps);
  RowMoments<T> (*layer_norm)(T* y, const T* x, const RowNorm<T>& norm, double eps);
  /// It adds to `dweight` and `dbias`, unless both are null.
  void (*layer_norm_grad)(T* dx, T* dweight, T* dbias, const T* dy, const T* x,
                          const RowNorm<T>& norm, RowMoments<T> moments);

  /// Adds a block of scores to an online softmax, and replaces the products with e^(score -
  /// largest). Returns the factor by which the output so far must be rescaled.
  T (*online_softmax_step)(const Scores<T>& scores, OnlineSoftmax<T>& softmax);
  /// Replaces the products with the attention weights P, and turns `grads` from the gradient of P
  /// into that of the products. `mean_grad` is the sum of P * dP over all keys, or dot(dy, y).
  void (*scores_grad)(const Scores<T>& scores, T* grads, T largest, T inverse_sum, T mean_grad);

  /// Multiplies each element by the Bernoulli draw of its Philox word: by `factor` with the
  /// probability `kept`, and otherwise by 0.
  void (*drop_out)(T* x, const std::uint32_t* words, int64_t count, float kept, T factor);

  /// One row of a `kernel::LstmGates`.
  void (*lstm_gates)(T* gates, T* c, T* h, const T* from_input, const T* from_state,
                     const T* previous_c, int64_t width);
  void (*lstm_gates_grad)(T* dsums, T* dprevious_c, const T* gates, const T* previous_c, const T* c,
                          const T* dh, const T* dc, int64_t width);

  /// Writes each channel's sum of x - mean, followed by each channel's sum of its square.
  void (*centred_sums)(T* sums, const T* x, int64_t rows, const T* mean, int64_t channels);
  void (*normalize)(T* y, const T* x, int64_t rows, const ChannelAffine<T>& affine);
  /// Writes each channel's sum of dy, followed by each channel's sum of dy * (x - mean).
  void (*normalize_grad_sums)(T* sums, const T* dy, const T* x, int64_t rows,
                              const ChannelAffine<T>& affine);
  /// dx = (dy - offset - slope * (x - mean)) * scale. `terms` holds the offsets, then the
  /// slopes, or is null for zeros.
  void (*normalize_grad)(T* dx, const T* dy, const T* x, int64_t rows,
                         const ChannelAffine<T>& affine, const T* terms);

  /// These two are `normalize` and `normalize_grad_sums` for channels that are contiguous planes.
  void (*normalize_planes)(T* y, const T* x, int64_t positions, const ChannelAffine<T>& affine);
  void (*plane_grad_sums)(double* sums, const T* dy, const T* x, int64_t positions,
                          const ChannelAffine<T>& affine);
  /// dx = dy * scale - shift - slope * (x - mean), for planes and then for channels-last rows.
  /// The first routine is for one channel's plane, and the second for channels-last pixels.
  std::array<void (*)(T* dx, const T* dy, const T* x, int64_t positions,
                      const ChannelAffine<T>& affine, const T* slopes),
             2>
      group_norm_grad;

  /// `positions` are the argmax indices, in the layout of the pooled image. `max_pool` writes one
  /// row of them, unless they are null. `max_pool_grad` reads those of the whole image.
  void (*max_pool)(const PoolRow<T>& row, Position* positions);
  void (*max_pool_grad)(const PoolRow<T>& row, const Position* positions);
  /// `normalize` fused with `max_pool`. If there are `positions`, `winners` gets the unnormalised
  /// value at each.
  void (*normalized_max_pool)(const PoolRow<T>& row, const ChannelAffine<T>& affine,
                              Position* positions, T* winners);
  /// A window's divisor is the product of those of its row and its column.
  void (*average_pool)(const PoolRow<T>& row, const T* row_divisors, const T* column_divisors,
                       bool backward);

  void (*step)(const StepRun<T>& run, const StepTerms<T>& terms);
};

/// The transforms of Winograd F(2×2, 3×3), over `count` channels. The 16 planes are `plane`
/// elements apart, and are written in whole vectors. Pixels and taps are in row-major order.
struct WinogradRoutines {
  void (*from_patch)(float* planes, int64_t plane, const float* const* pixels, int64_t count);
  /// The 9 taps are `tap` elements apart, and are read in whole vectors.
  void (*from_filter)(float* planes, int64_t plane, const float* taps, int64_t tap, int64_t count);
  /// Adds the bias, if any. This and `to_filter` return whether all results are below 2^64.
  bool (*to_results)(float* const* pixels, const float* planes, int64_t plane, const float* bias,
                     int64_t count);
  /// The transposes of `to_results` and `from_filter`, for the weight's gradient.
  void (*from_results)(float* planes, int64_t plane, const float* const* pixels, int64_t count);
  bool (*to_filter)(float* taps, int64_t tap, const float* planes, int64_t plane, int64_t count);
};

/// `philox` and `normals` work in whole multiples of this many words.
constexpr int64_t kRandomWords = 32;

/// All the routines for one instruction set.
struct Target {
  std::string_view name;
  Routines<float> floats;
  Routines<double> doubles;
  std::tuple<ReduceRoutines<float>, ReduceRoutines<double>, ReduceRoutines<int64_t>> reductions;
  WinogradRoutines winograd;
  GemvRoutines<float, BFloat16> bfloat16_gemv;
  GemvRoutines<float, Float16> float16_gemv;
  /// Micro-kernels for `PackedBFloat16` operands. They are null if the CPU lacks AVX512-BF16.
  MicroKernels<float> bfloat16_micro_kernels;
  /// The two ranges are apart, or the same.
  void (*copy_bytes)(void* to, const void* from, int64_t bytes);
  /// Repeats the element of `size` bytes at `value`.
  void (*fill_elements)(void* to, const void* value, int64_t size, int64_t count);
  /// Writes the words of the Philox blocks from `counter` on.
  void (*philox)(std::uint32_t* words, int64_t count, std::uint64_t seed, std::uint64_t counter);
  /// Turns Philox words into normal draws by the Box-Muller transform, as `kernel::FloatDraws`
  /// does.
  void (*normals)(float* values, const std::uint32_t* words, int64_t count, float mean,
                  float deviation);
};

/// The best target that the machine has and `WICK_CPU` allows.
const Target& target();

template <class T>
const Routines<T>& routines() {
  if constexpr (sizeof(T) == 4) {
    return target().floats;
  } else {
    return target().doubles;
  }
}

template <class T>
const ReduceRoutines<T>& reduce_routines() {
  return std::get<ReduceRoutines<T>>(target().reductions);
}

template <class T>
const FoldRoutines<T>& fold_routines(kernel::Reduce::Kind kind) {
  return reduce_routines<T>().folds[static_cast<std::size_t>(kind)];
}

}  // namespace wick::cpu
