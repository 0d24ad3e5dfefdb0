#include <cmath>

#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {

void run(const kernel::SgdStep& step, const Operands& operands) {
  visit_float(operands.out().dtype, [&]<class T>(T) {
    const SgdTerms<T> terms{T(step.lr),           T(step.momentum),          T(1 - step.dampening),
                            T(step.weight_decay), T(step.maximize ? -1 : 1), step.nesterov};
    T* velocity = operands.out(1).as<T>();
    parallel_runs(operands.out().count, 4, [&](int64_t first, int64_t count) {
      routines<T>().sgd(operands.out().as<T>() + first,
                        velocity != nullptr ? velocity + first : nullptr,
                        operands.in().as<T>() + first, count, terms);
    });
  });
}

void run(const kernel::AdamWStep& step, const Operands& operands) {
  const double correction1 = 1 - std::pow(step.beta1, step.step);
  const double correction2 = std::sqrt(1 - std::pow(step.beta2, step.step));
  visit_float(operands.out().dtype, [&]<class T>(T) {
    const AdamWTerms<T> terms{T(1 - step.lr * step.weight_decay),
                              T(1 - step.beta1),
                              T(step.beta2),
                              T(1 - step.beta2),
                              T(1 / correction2),
                              T(step.eps),
                              T(step.lr / correction1)};
    parallel_runs(operands.out().count, 4, [&](int64_t first, int64_t count) {
      routines<T>().adamw(operands.out(0).as<T>() + first, operands.out(1).as<T>() + first,
                          operands.out(2).as<T>() + first, operands.in().as<T>() + first, count,
                          terms);
    });
  });
}

}  // namespace wick::cpu
