#include <atomic>
#include <cmath>

#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {
namespace {

/// Calls `update(parameter, first, second, grad, count, terms)` on runs of each parameter.
template <class Step, class Update>
void step_all(const Step& step, const Operands& operands, const Update& update) {
  const std::size_t parameters = operands.outputs.size() / kernel::kStepOutputs;
  if (const View& skip = operands.in(parameters); skip.present && *skip.as<bool>()) return;
  visit_float(operands.out().dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < parameters; ++i) {
      const std::span outputs = operands.outputs.subspan(i * kernel::kStepOutputs);
      auto* steps = outputs[3].as<int64_t>();
      const auto terms = kernel::terms_of<T>(step, step.rates, steps != nullptr ? ++*steps : 1);
      parallel_runs(outputs[0].count, 4, [&](int64_t first, int64_t count) {
        const auto at = [=](const View& x) { return x.present ? x.as<T>() + first : nullptr; };
        update(at(outputs[0]), at(outputs[1]), at(outputs[2]), at(operands.in(i)), count, terms);
      });
    }
  });
}

}  // namespace

void run(const kernel::SgdStep& step, const Operands& operands) {
  step_all(step, operands,
           []<class T>(T* parameter, T* velocity, T* /*unused*/, const T* grad, int64_t count,
                       const SgdTerms<T>& terms) {
             routines<T>().sgd(parameter, velocity, grad, count, terms);
           });
}

void run(const kernel::AdamWStep& step, const Operands& operands) {
  step_all(step, operands,
           []<class T>(T* parameter, T* mean, T* square, const T* grad, int64_t count,
                       const AdamWTerms<T>& terms) {
             routines<T>().adamw(parameter, mean, square, grad, count, terms);
           });
}

void run(const kernel::Unscale& /*unscale*/, const Operands& operands) {
  std::atomic<bool> overflowed = false;
  visit_float(operands.out().dtype, [&]<class T>(T) {
    const T factor = 1 / *operands.in().as<T>();
    for (const View& grad : operands.outputs.first(operands.outputs.size() - 1)) {
      parallel_runs(grad.count, 2, [&](int64_t first, int64_t count) {
        bool finite = true;
        for (T& value : std::span(grad.as<T>() + first, count)) {
          value *= factor;
          finite &= std::isfinite(value);
        }
        if (!finite) overflowed = true;
      });
    }
  });
  if (overflowed) *operands.outputs.back().as<bool>() = true;
}

}  // namespace wick::cpu
