// Fused multi-tensor optimizer steps. A launch takes many parameters, because most are too small to
// fill a GPU. A step is two launches: one counts the step and computes its scalar factors, such as
// Adam's bias corrections, and one applies them to every element.
#include <algorithm>

#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"
#include "kernel/step_terms.hpp"

namespace wick::gpu {
namespace {

using kernel::Step;
using kernel::StepTerms;

/// As many as fit in the 4 KB of a launch's arguments.
constexpr int kMostTensors = 40;

/// Deals out the runs of several 1-d tensors to threads.
template <class T>
class Runs {
 public:
  struct Place {
    int tensor;
    int64_t at;
    int count;
  };

  void add(int64_t size) {
    starts_[tensors_] = threads_;
    sizes_[tensors_++] = size;
    threads_ += ceil_div(size, kRun<T>);
  }

  [[nodiscard]] int tensors() const { return tensors_; }
  [[nodiscard]] int64_t threads() const { return threads_; }

  [[nodiscard]] WICK_DEVICE Place place(int64_t thread) const {
    int low = 0;
    for (int high = tensors_; high - low > 1;) {
      const int middle = (low + high) / 2;
      if (starts_[middle] <= thread) {
        low = middle;
      } else {
        high = middle;
      }
    }
    const int64_t at = (thread - starts_[low]) * kRun<T>;
    return {low, at, run_length<T>(sizes_[low] - at)};
  }

 private:
  std::array<int64_t, kMostTensors> starts_{};
  std::array<int64_t, kMostTensors> sizes_{};
  int64_t threads_ = 0;
  int tensors_ = 0;
};

template <class T>
struct CountStep {
  WICK_DEVICE void operator()(int64_t tensor) const {
    if (skip != nullptr && *skip) return;
    int64_t* count = counts[tensor];
    terms[tensor] = kernel::terms_of<T>(step, live_rates != nullptr ? *live_rates : step.rates,
                                        count != nullptr ? ++*count : 1, momentum_products[tensor]);
  }

  Step step;
  const bool* skip;
  const kernel::Rates* live_rates;
  StepTerms<T>* terms;
  std::array<int64_t*, kMostTensors> counts = {};
  std::array<double*, kMostTensors> momentum_products = {};
};

struct Parameter {
  FloatMemory values;
  FloatMemory momenta;
  FloatMemory squares;
  FloatMemory third;
  FloatMemory grads;
};

/// Each rule updates one element's buffers, and gives its move against the gradient.
template <class T>
WICK_DEVICE T sgd_move(const StepTerms<T>& terms, T grad, T& velocity) {
  if (terms.momentum == 0) return grad;
  velocity = std::fma(terms.momentum, velocity, terms.gain * grad);
  return terms.nesterov ? std::fma(terms.momentum, velocity, grad) : velocity;
}

template <class T>
WICK_DEVICE T adam_move(const StepTerms<T>& terms, T grad, T& mean, T square, T& peak) {
  mean = std::fma(terms.gain, grad - mean, mean);
  // Without AMSGrad, the peak comes in as zero.
  peak = peak > square ? peak : square;
  const T move = terms.rule == Step::Rule::NAdam
                     ? std::fma(terms.grad_share, grad, terms.mean_share * mean)
                     : mean;
  return move / std::fma(std::sqrt(peak), terms.correction, terms.eps);
}

template <class T>
WICK_DEVICE T rms_prop_move(const StepTerms<T>& terms, T grad, T& velocity, T square, T& mean,
                            bool centered) {
  if (centered) {
    mean = std::fma(terms.square_gain, grad - mean, mean);
    square = std::fma(-mean, mean, square);
  }
  const T move = grad / (std::sqrt(square) + terms.eps);
  if (terms.momentum == 0) return move;
  velocity = std::fma(terms.momentum, velocity, move);
  return velocity;
}

template <class T>
WICK_DEVICE Run<T> load_buffer(const FloatMemory& buffer, int64_t at, int count) {
  return buffer.present() ? buffer.load<T>(at, 1, count) : repeated(T(0));
}

template <class T>
WICK_DEVICE void update(const Parameter& x, int64_t at, int count, const StepTerms<T>& terms) {
  const Run<T> grads = x.grads.load<T>(at, 1, count);
  Run<T> values = x.values.load<T>(at, 1, count);
  Run<T> momenta = load_buffer<T>(x.momenta, at, count);
  Run<T> squares = load_buffer<T>(x.squares, at, count);
  Run<T> third = load_buffer<T>(x.third, at, count);
  WICK_UNROLL(4)
  for (int i = 0; i < kRun<T>; ++i) {
    T grad = grads[i] * terms.sign;
    if (terms.weight_decay != 0) grad = std::fma(terms.weight_decay, values[i], grad);
    squares[i] = std::fma(terms.square_gain * grad, grad, terms.smoothing * squares[i]);
    T move = 0;
    if (terms.rule == Step::Rule::Sgd) {
      move = sgd_move(terms, grad, momenta[i]);
    } else if (terms.rule == Step::Rule::Adam || terms.rule == Step::Rule::NAdam) {
      move = adam_move(terms, grad, momenta[i], squares[i], third[i]);
    } else {
      move = rms_prop_move(terms, grad, momenta[i], squares[i], third[i], x.third.present());
    }
    values[i] = std::fma(-terms.step_size, move, values[i] * terms.decay);
  }
  x.values.store(at, 1, count, values);
  if (x.momenta.present()) x.momenta.store(at, 1, count, momenta);
  if (x.squares.present()) x.squares.store(at, 1, count, squares);
  if (x.third.present()) x.third.store(at, 1, count, third);
}

template <class T>
struct ApplyStep {
  WICK_DEVICE void operator()(int64_t thread) const {
    if (skip != nullptr && *skip) return;
    const auto [tensor, at, count] = runs.place(thread);
    const StepTerms<T> factors = terms[tensor];
    update(parameters[tensor], at, count, factors);
  }

  const bool* skip;
  const StepTerms<T>* terms;
  Runs<T> runs = {};
  std::array<Parameter, kMostTensors> parameters = {};
};

template <class T>
struct UnscaleBody {
  WICK_DEVICE void operator()(int64_t thread) const {
    const auto [tensor, at, count] = runs.place(thread);
    const T factor = 1 / T{*scale};
    Run<T> run = grads[tensor].template load<T>(at, 1, count);
    WICK_UNROLL(4)
    for (int i = 0; i < kRun<T>; ++i) {
      run[i] *= factor;
      if (!std::isfinite(run[i])) *overflowed = true;
    }
    grads[tensor].store(at, 1, count, run);
  }

  const float* scale;
  bool* overflowed;
  Runs<T> runs = {};
  std::array<FloatMemory, kMostTensors> grads = {};
};

}  // namespace

void run(Queue& queue, const Step& step, const Operands& operands) {
  const std::size_t total = operands.outputs.size() / Step::kOutputs;
  const bool* skip = operands.in(total).as<bool>();
  visit_float(operands.out().dtype, [&]<class T>(T) {
    auto* terms = queue.scratch<StepTerms<T>>(kMostTensors);
    for (std::size_t first = 0; first < total; first += kMostTensors) {
      CountStep<T> counting{step, skip, operands.in(total + 1).as<kernel::Rates>(), terms};
      ApplyStep<T> applying{skip, terms};
      for (std::size_t i = first; i < std::min(total, first + kMostTensors); ++i) {
        const View* own = &operands.outputs[i * Step::kOutputs];
        counting.counts[i - first] = own[Step::kOutputs - 1].as<int64_t>();
        counting.momentum_products[i - first] = own[Step::kOutputs - 2].as<double>();
        applying.parameters[i - first] = {own[0], own[1], own[2], own[3], operands.in(i)};
        applying.runs.add(own[0].count);
      }
      launch(queue, applying.runs.tensors(), counting);
      launch(queue, applying.runs.threads(), applying);
    }
  });
}

void run(Queue& queue, const kernel::Unscale& /*unscale*/, const Operands& operands) {
  const std::size_t total = operands.outputs.size() - 1;
  visit_float(operands.out().dtype, [&]<class T>(T) {
    for (std::size_t first = 0; first < total; first += kMostTensors) {
      UnscaleBody<T> body{operands.in().as<float>(), operands.out(total).as<bool>()};
      for (std::size_t i = first; i < std::min(total, first + kMostTensors); ++i) {
        body.grads[i - first] = operands.out(i);
        body.runs.add(operands.out(i).count);
      }
      launch(queue, body.runs.threads(), body);
    }
  });
}

}  // namespace wick::gpu
