// Batch normalisation over channels-last data, seen as [rows, channels], with an optional fused
// ReLU. Each direction is a reduction for each channel (reduction.hpp) and then an elementwise
// kernel. The variance comes from the shifted-data algorithm, with its sums in float64.
#include "gpu/families.hpp"
#include "gpu/kernels/reduction.hpp"

namespace wick::gpu {
namespace {

struct Sums {
  WICK_DEVICE static Sums merge(const Sums& a, const Sums& b) {
    return {a.first + b.first, a.second + b.second};
  }

  double first = 0;
  double second = 0;
};

template <class T>
struct Statistics {
  WICK_DEVICE void set(int64_t channel, double centre, double variance) const {
    mean[channel] = static_cast<T>(centre);
    invstd[channel] = static_cast<T>(1 / std::sqrt(variance + eps));
  }

  T* mean;
  T* invstd;
  double eps;
};

/// A reducer for each channel's mean and variance. It sums x - x[0] and its square: the shift
/// avoids the cancellation that a large mean would cause.
template <class T>
struct Moments {
  using State = Sums;
  struct Line {
    int64_t channel;
    double origin;
  };

  [[nodiscard]] WICK_DEVICE Line line(int64_t channel) const {
    return {channel, x.get<T>(channel)};
  }

  WICK_DEVICE void add(Sums& sums, const Line& line, int64_t row, int count) const {
    // A run is summed in `T` around its own first element, so four elements share the slow float64
    // steps.
    const Run<T> run = x.load<T>(row * channels + line.channel, channels, count);
    T sum = 0;
    T squares = 0;
    WICK_UNROLL(4)
    for (int i = 1; i < kRun<T>; ++i) {
      sum += run[i] - run[0];
      squares += (run[i] - run[0]) * (run[i] - run[0]);
    }
    const double shift = run[0] - line.origin;
    sums.first += sum + count * shift;
    sums.second += squares + shift * (2 * double{sum} + count * shift);
  }

  WICK_DEVICE static Sums merge(const Sums& a, const Sums& b) { return Sums::merge(a, b); }

  WICK_DEVICE void finish(int64_t channel, const Line& line, const Sums& sums) const {
    const auto count = static_cast<double>(rows);
    const double shift = sums.first / count;
    const double variance = formulas::Maximum::apply(sums.second / count - shift * shift, 0.0);
    statistics.set(channel, line.origin + shift, variance);
    blend(running_mean, channel, line.origin + shift);
    blend(running_var, channel, variance * count / (count - 1));
  }

  WICK_DEVICE void blend(const FloatMemory& running, int64_t channel, double value) const {
    if (!running.present()) return;
    running.set(channel,
                static_cast<T>((1 - momentum) * running.get<T>(channel) + momentum * value));
  }

  FloatMemory x;
  int64_t rows;
  int64_t channels;
  Statistics<T> statistics;
  FloatMemory running_mean;
  FloatMemory running_var;
  double momentum;
};

template <class T>
struct UseRunningStatistics {
  WICK_DEVICE void operator()(int64_t channel) const {
    statistics.set(channel, running_mean.get<T>(channel), running_var.get<T>(channel));
  }

  Statistics<T> statistics;
  FloatMemory running_mean;
  FloatMemory running_var;
};

template <class T>
struct Affine {
  // Backward recomputes this, bit for bit, to find the ReLU's mask without reading y.
  [[nodiscard]] WICK_DEVICE T apply(T x) const { return std::fma(x - mean, scale, shift); }

  T mean;
  T scale;
  T shift;
};

/// The operands that both forward and backward read.
template <class T>
struct Normalized {
  Normalized(const Operands& operands, const View& mean, const View& invstd, bool relu)
      : x(operands.in(0)),
        weight(operands.in(1)),
        bias(operands.in(2)),
        mean(mean),
        invstd(invstd),
        rows(operands.in(0).count / mean.count),
        channels(mean.count),
        runs(ceil_div(channels, kRun<T>)),
        relu(relu) {}

  [[nodiscard]] WICK_DEVICE Run<Affine<T>, kRun<T>> affines(int64_t channel, int count) const {
    const Run<T> means = mean.load<T>(channel, 1, count);
    const Run<T> invstds = invstd.load<T>(channel, 1, count);
    const Run<T> weights = weight.present() ? weight.load<T>(channel, 1, count) : repeated(T(1));
    const Run<T> shifts = bias.present() ? bias.load<T>(channel, 1, count) : repeated(T(0));
    Run<Affine<T>, kRun<T>> result;
    WICK_UNROLL(4)
    for (int i = 0; i < kRun<T>; ++i) result[i] = {means[i], invstds[i] * weights[i], shifts[i]};
    return result;
  }

  struct Place {
    int64_t channel;
    int64_t at;
    int count;
  };

  /// A thread takes a run of channels in one row.
  [[nodiscard]] WICK_DEVICE Place place(int64_t thread) const {
    const int64_t row = thread / runs;
    const int64_t channel = (thread - row * runs) * kRun<T>;
    return {channel, row * channels + channel, run_length<T>(channels - channel)};
  }

  [[nodiscard]] WICK_DEVICE T through_relu(T grad, const Affine<T>& affine, T value) const {
    return relu ? formulas::ReluGrad::apply(grad, affine.apply(value)) : grad;
  }

  FloatMemory x;
  FloatMemory weight;
  FloatMemory bias;
  FloatMemory mean;
  FloatMemory invstd;
  int64_t rows;
  int64_t channels;
  int64_t runs;
  bool relu;
};

template <class T>
struct Normalize {
  WICK_DEVICE void operator()(int64_t thread) const {
    const auto [channel, at, count] = norm.place(thread);
    const auto affines = norm.affines(channel, count);
    Run<T> run = norm.x.template load<T>(at, 1, count);
    WICK_UNROLL(4)
    for (int i = 0; i < kRun<T>; ++i) {
      run[i] = affines[i].apply(run[i]);
      if (norm.relu) run[i] = formulas::Relu::apply(run[i]);
    }
    y.store(at, 1, count, run);
  }

  Normalized<T> norm;
  FloatMemory y;
};

/// A reducer for each channel's sums of dy and of dy * (x - mean), which give dbias and dweight.
template <class T>
struct GradientSums {
  using State = Sums;
  struct Line {
    int64_t channel;
    Affine<T> affine;
  };

  [[nodiscard]] WICK_DEVICE Line line(int64_t channel) const {
    return {channel, norm.affines(channel, 1)[0]};
  }

  WICK_DEVICE void add(Sums& sums, const Line& line, int64_t row, int count) const {
    const int64_t at = row * norm.channels + line.channel;
    const Run<T> values = norm.x.template load<T>(at, norm.channels, count);
    const Run<T> grads = dy.load<T>(at, norm.channels, count);
    T dbias_sum = 0;
    T dweight_sum = 0;
    WICK_UNROLL(4)
    for (int i = 0; i < kRun<T>; ++i) {
      if (i >= count) continue;
      const T grad = norm.through_relu(grads[i], line.affine, values[i]);
      dbias_sum += grad;
      dweight_sum += grad * (values[i] - line.affine.mean);
    }
    sums = merge(sums, {dbias_sum, dweight_sum});
  }

  WICK_DEVICE static Sums merge(const Sums& a, const Sums& b) { return Sums::merge(a, b); }

  WICK_DEVICE void finish(int64_t channel, const Line& /*line*/, const Sums& sums) const {
    dweight.set(channel, static_cast<T>(sums.second * norm.invstd.template get<T>(channel)));
    dbias.set(channel, static_cast<T>(sums.first));
  }

  Normalized<T> norm;
  FloatMemory dy;
  FloatMemory dweight;
  FloatMemory dbias;
};

template <class T>
struct InputGradient {
  WICK_DEVICE void operator()(int64_t thread) const {
    const Normalized<T>& norm = sums.norm;
    const auto [channel, at, count] = norm.place(thread);
    const auto affines = norm.affines(channel, count);
    const Run<T> values = norm.x.template load<T>(at, 1, count);
    const Run<T> invstds = norm.invstd.template load<T>(channel, 1, count);
    const Run<T> dweight_sum = sums.dweight.template load<T>(channel, 1, count);
    const Run<T> dbias_sum = sums.dbias.template load<T>(channel, 1, count);
    Run<T> run = sums.dy.template load<T>(at, 1, count);
    WICK_UNROLL(4)
    for (int i = 0; i < kRun<T>; ++i) {
      run[i] = norm.through_relu(run[i], affines[i], values[i]);
      const T x_hat = (values[i] - affines[i].mean) * invstds[i];
      if (training) run[i] -= (dbias_sum[i] + x_hat * dweight_sum[i]) * inverse_rows;
      run[i] *= affines[i].scale;
    }
    dx.store(at, 1, count, run);
  }

  GradientSums<T> sums;
  FloatMemory dx;
  /// In training, the mean and the variance depend on x, which adds two terms to its gradient.
  bool training;
  T inverse_rows;
};

}  // namespace

// The outputs are y, mean, invstd, running_mean?, running_var?. The inputs are x, weight?, bias?,
// running_mean?, running_var?. Training takes the last two as outputs, and evaluation as inputs.
void run(Queue& queue, const kernel::BatchNorm& norm, const Operands& operands) {
  visit_float(operands.in().dtype, [&]<class T>(T) {
    const Normalized<T> inputs(operands, operands.out(1), operands.out(2), norm.relu);
    const Statistics<T> statistics{operands.out(1).as<T>(), operands.out(2).as<T>(), norm.eps};
    if (norm.training) {
      const Moments<T> moments{inputs.x,        inputs.rows,     inputs.channels, statistics,
                               operands.out(3), operands.out(4), norm.momentum};
      reduce<T>(queue, moments, inputs.channels, inputs.rows, inputs.channels == 1);
    } else {
      launch(queue, inputs.channels,
             UseRunningStatistics<T>{statistics, operands.in(3), operands.in(4)});
    }
    launch(queue, inputs.rows * inputs.runs, Normalize<T>{inputs, operands.out()});
  });
}

// The operands are dx?, dweight, dbias <- x, weight?, bias?, mean, invstd, dy.
void run(Queue& queue, const kernel::BatchNormGrad& norm, const Operands& operands) {
  visit_float(operands.in().dtype, [&]<class T>(T) {
    const Normalized<T> inputs(operands, operands.in(3), operands.in(4), norm.relu);
    const GradientSums<T> sums{inputs, operands.in(5), operands.out(1), operands.out(2)};
    reduce<T>(queue, sums, inputs.channels, inputs.rows, inputs.channels == 1);
    if (!operands.out().present) return;
    launch(queue, inputs.rows * inputs.runs,
           InputGradient<T>{sums, operands.out(), norm.training, T(1) / T(inputs.rows)});
  });
}

}  // namespace wick::gpu
