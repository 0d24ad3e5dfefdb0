// 2-d max and average pooling over channels-last images, forward and backward. pooling_rows.hpp
// lists each pixel's sources and splits the rows among threads, and simd/pooling-inl.hpp computes
// them.
#include "cpu/families.hpp"
#include "cpu/pooling_rows.hpp"

namespace wick::cpu {

void run(const kernel::Pool& pool, const Operands& operands) {
  visit_float(operands.out().dtype, [&]<class T>(T) {
    using Position = typename PoolRow<T>::Position;
    const PoolRows<T> rows(pool, operands.out(), operands.in());
    rows.for_each([&](const PoolRow<T>& row) {
      if (pool.kind != kernel::Pool::Kind::Max) {
        routines<T>().average_pool(row, rows.down.divisors.data(), rows.across.divisors.data(),
                                   pool.backward);
      } else if (pool.backward) {
        rows.max_pool_backward(row, operands.in(1));
      } else {
        routines<T>().max_pool(row, rows.template same_row_in<Position>(row, operands.out(1)));
      }
    });
  });
}

}  // namespace wick::cpu
