#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {

void run(const kernel::Softmax& softmax, const Operands& operands) {
  const View& x = operands.in();
  const int64_t length = x.sizes.empty() ? 1 : x.sizes.back();
  visit_float(x.dtype, [&]<class T>(T) {
    parallel_for(x.count / length, grain_for(4 * length), [&](int64_t begin, int64_t end) {
      for (int64_t at = begin * length; at < end * length; at += length) {
        routines<T>().softmax(operands.out().as<T>() + at, x.as<T>() + at, length, softmax.log);
      }
    });
  });
}

}  // namespace wick::cpu
