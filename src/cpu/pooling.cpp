// 2-d max and average pooling over channels-last images, forward and backward. pooling_rows.hpp
// lists each pixel's sources and splits the rows among threads, and simd/pooling-inl.hpp computes
// them.
#include "cpu/families.hpp"
#include "cpu/pooling_rows.hpp"
#include "cpu/quantized/integer_routines.hpp"

namespace wick::cpu {
namespace {

/// Max-pools `Width` channels of one pixel. With its sign bit flipped, an int8 orders as a uint8.
template <int Width>
void max_pool_bytes(const PoolRow<std::uint8_t>& row, int64_t pixel, int64_t channel,
                    std::uint8_t flip) {
  std::array<std::uint8_t, Width> largest{};
  for (const int64_t h : row.rows) {
    for (int64_t i = row.starts[pixel]; i < row.starts[pixel + 1]; ++i) {
      const std::uint8_t* from =
          row.source + (h * row.source_width + row.columns[i]) * row.channels + channel;
      for (int c = 0; c < Width; ++c)
        largest[c] = std::max<std::uint8_t>(largest[c], from[c] ^ flip);
    }
  }
  for (std::uint8_t& byte : largest) byte ^= flip;
  std::ranges::copy(largest, row.destination + pixel * row.channels + channel);
}

void max_pool_bytes(const kernel::Pool& pool, const View& y, const View& x) {
  // The compiler turns a loop of this length into one vector's instructions.
  constexpr int kWidth = 16;
  const std::uint8_t flip = sign_flip(x.dtype);
  PoolRows<std::uint8_t>(pool, y, x).for_each([&](const PoolRow<std::uint8_t>& row) {
    for (int64_t pixel = 0; pixel < row.width; ++pixel) {
      int64_t c = 0;
      for (; c + kWidth <= row.channels; c += kWidth) max_pool_bytes<kWidth>(row, pixel, c, flip);
      for (; c < row.channels; ++c) max_pool_bytes<1>(row, pixel, c, flip);
    }
  });
}

}  // namespace

void run(const kernel::Pool& pool, const Operands& operands) {
  if (element_size(operands.in().dtype) == 1) {
    max_pool_bytes(pool, operands.out(), operands.in());
    return;
  }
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
