// A launch takes many parameters, because a model's are mostly too small to fill a GPU. A step is
// two: one counts it and works out its factors, and one applies them.
#include <algorithm>

#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"
#include "kernel/step_terms.hpp"

namespace wick::gpu {
namespace {

using kernel::AdamWTerms;
using kernel::SgdTerms;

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

template <class T, class Step>
using TermsOf = decltype(kernel::terms_of<T>(Step{}, {}, 1));

template <class T, class Step>
struct CountStep {
  WICK_DEVICE void operator()(int64_t tensor) const {
    if (skip != nullptr && *skip) return;
    int64_t* count = counts[tensor];
    terms[tensor] = kernel::terms_of<T>(step, live_rates != nullptr ? *live_rates : step.rates,
                                        count != nullptr ? ++*count : 1);
  }

  Step step;
  const bool* skip;
  const kernel::Rates* live_rates;
  TermsOf<T, Step>* terms;
  std::array<int64_t*, kMostTensors> counts = {};
};

struct Parameter {
  FloatMemory values;
  FloatMemory first;
  FloatMemory second;
  FloatMemory grad;
};

template <class T>
WICK_DEVICE void update(const Parameter& x, int64_t at, int count, const SgdTerms<T>& terms) {
  const bool moves = x.first.present() && terms.momentum != 0;
  const Run<T> grads = x.grad.load<T>(at, 1, count);
  Run<T> values = x.values.load<T>(at, 1, count);
  Run<T> velocity = moves ? x.first.load<T>(at, 1, count) : repeated(T(0));
  WICK_UNROLL(4)
  for (int i = 0; i < kRun<T>; ++i) {
    T step = grads[i] * terms.sign;
    if (terms.weight_decay != 0) step = std::fma(terms.weight_decay, values[i], step);
    if (moves) {
      velocity[i] = std::fma(terms.momentum, velocity[i], terms.undamped * step);
      step = terms.nesterov ? std::fma(terms.momentum, velocity[i], step) : velocity[i];
    }
    values[i] = std::fma(-terms.lr, step, values[i]);
  }
  x.values.store(at, 1, count, values);
  if (moves) x.first.store(at, 1, count, velocity);
}

template <class T>
WICK_DEVICE void update(const Parameter& x, int64_t at, int count, const AdamWTerms<T>& terms) {
  const Run<T> grads = x.grad.load<T>(at, 1, count);
  Run<T> values = x.values.load<T>(at, 1, count);
  Run<T> means = x.first.load<T>(at, 1, count);
  Run<T> squares = x.second.load<T>(at, 1, count);
  WICK_UNROLL(4)
  for (int i = 0; i < kRun<T>; ++i) {
    means[i] = std::fma(terms.one_minus_beta1, grads[i] - means[i], means[i]);
    squares[i] = std::fma(terms.one_minus_beta2 * grads[i], grads[i], terms.beta2 * squares[i]);
    const T spread = std::fma(std::sqrt(squares[i]), terms.inverse_correction2, terms.eps);
    values[i] = std::fma(-terms.step_size, means[i] / spread, values[i] * terms.decay);
  }
  x.values.store(at, 1, count, values);
  x.first.store(at, 1, count, means);
  x.second.store(at, 1, count, squares);
}

template <class T, class Step>
struct ApplyStep {
  WICK_DEVICE void operator()(int64_t thread) const {
    if (skip != nullptr && *skip) return;
    const auto [tensor, at, count] = runs.place(thread);
    const TermsOf<T, Step> factors = terms[tensor];
    update(parameters[tensor], at, count, factors);
  }

  const bool* skip;
  const TermsOf<T, Step>* terms;
  Runs<T> runs = {};
  std::array<Parameter, kMostTensors> parameters = {};
};

template <class Step>
void step_all(Queue& queue, const Step& step, const Operands& operands) {
  const std::size_t total = operands.outputs.size() / kernel::kStepOutputs;
  const bool* skip = operands.in(total).as<bool>();
  visit_float(operands.out().dtype, [&]<class T>(T) {
    auto* terms = queue.scratch<TermsOf<T, Step>>(kMostTensors);
    for (std::size_t first = 0; first < total; first += kMostTensors) {
      CountStep<T, Step> counting{step, skip, operands.in(total + 1).as<kernel::Rates>(), terms};
      ApplyStep<T, Step> applying{skip, terms};
      for (std::size_t i = first; i < std::min(total, first + kMostTensors); ++i) {
        const View* own = &operands.outputs[i * kernel::kStepOutputs];
        counting.counts[i - first] = own[3].as<int64_t>();
        applying.parameters[i - first] = {own[0], own[1], own[2], operands.in(i)};
        applying.runs.add(own[0].count);
      }
      launch(queue, applying.runs.tensors(), counting);
      launch(queue, applying.runs.threads(), applying);
    }
  });
}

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

void run(Queue& queue, const kernel::SgdStep& step, const Operands& operands) {
  step_all(queue, step, operands);
}

void run(Queue& queue, const kernel::AdamWStep& step, const Operands& operands) {
  step_all(queue, step, operands);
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
