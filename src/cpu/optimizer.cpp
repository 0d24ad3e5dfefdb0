// Fused (multi-tensor) optimizer steps, and the unscaling of gradients for loss scaling. Each makes
// one pass over its tensors, which threads share out in contiguous runs.
#include <atomic>
#include <cmath>

#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {

void run(const kernel::Step& step, const Operands& operands) {
  const std::size_t parameters = operands.outputs.size() / kernel::Step::kOutputs;
  if (const View& skip = operands.in(parameters); skip.present && *skip.as<bool>()) return;
  visit_float(operands.out().dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < parameters; ++i) {
      const std::span own =
          operands.outputs.subspan(i * kernel::Step::kOutputs, kernel::Step::kOutputs);
      auto* steps = own.back().as<int64_t>();
      const auto terms = kernel::terms_of<T>(step, step.rates, steps != nullptr ? ++*steps : 1,
                                             own[kernel::Step::kOutputs - 2].as<double>());
      parallel_runs(own[0].count, 4, [&](int64_t first, int64_t count) {
        const auto at = [=](const View& x) { return x.present ? x.as<T>() + first : nullptr; };
        routines<T>().step(
            {at(own[0]), at(own[1]), at(own[2]), at(own[3]), at(operands.in(i)), count}, terms);
      });
    }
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
