// The kernels that have no input: ranges and random numbers.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/convert.hpp"
#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/working_type.hpp"
#include "kernel/formulas.hpp"
#include "kernel/philox.hpp"

namespace wick::cpu {
namespace {

using kernel::PhiloxBlock;
using kernel::Random;

/// Fills a contiguous view block by block, through `fill(values, first, count)`.
template <class T, class Fill>
void generate(const View& y, const Fill& fill) {
  parallel_for(ceil_div(y.count, kBlockElements), 4, [&](int64_t begin, int64_t end) {
    BlockBuffer<T> buffer;
    for (int64_t first = begin * kBlockElements; first < end * kBlockElements;
         first += kBlockElements) {
      const int64_t count = std::min(kBlockElements, y.count - first);
      fill(buffer.data(), first, count);
      store_run(buffer.data(), y.data, y.dtype, first, count);
    }
  });
}

template <class T>
void fill_range(const kernel::Range& range, const View& y) {
  using kernel::formulas::AddScaled;
  const auto value = [](const Scalar& number) {
    T result{};
    store_scalar(&result, dtype_of<T>(), number);
    return result;
  };
  const T start = value(range.start);
  const T step = value(range.step);
  const T end = value(range.end.value_or(0));
  generate<T>(y, [&](T* values, int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i) {
      const bool backward = range.end && i >= y.count / 2;
      *values++ = AddScaled::apply(backward ? end : start,
                                   convert<T>(backward ? i + 1 - y.count : i), step);
    }
  });
}

/// Calls `draw(values, block)` for each Philox block, which gives `kDrawsPerBlock<T>` values.
template <class T, class Draw>
void generate_random(const Random& random, const View& y, const Draw& draw) {
  constexpr int kDraws = kernel::kDrawsPerBlock<T>;
  generate<T>(y, [&](T* values, int64_t first, int64_t count) {
    for (int64_t i = 0; i < count; i += kDraws) {
      draw(values + i, kernel::philox(random.seed, random.offset + (first + i) / kDraws));
    }
  });
}

template <class T>
void fill_uniform(const Random& random, const View& y) {
  const int bits = significand_bits(y.dtype);
  const auto from = static_cast<T>(random.first.real());
  const auto to = static_cast<T>(random.second.real());
  visit_dtype(y.dtype, [&]<class Stored>(Stored) {
    if constexpr (is_floating_point(dtype_of<Stored>()) && sizeof(Stored) <= sizeof(T)) {
      const auto end = convert<Stored>(to);
      generate_random<T>(random, y, [=](T* values, const PhiloxBlock& block) {
        for (int i = 0; i < kernel::kDrawsPerBlock<T>; ++i) {
          const T value = from + (to - from) * kernel::unit_draw<T>(block, i, bits);
          // Scaling and rounding can still reach the end that is left out.
          values[i] = convert<Stored>(value) < end ? value : from;
        }
      });
    }
  });
}

template <class T>
void fill_normal_or_bernoulli(const Random& random, const View& y) {
  constexpr int kBits = significand_bits(dtype_of<T>());
  const auto first = static_cast<T>(random.first.real());
  const auto second = static_cast<T>(random.second.real());
  generate_random<T>(random, y, [&](T* values, const PhiloxBlock& block) {
    for (int i = 0; i < kernel::kDrawsPerBlock<T>; i += 2) {
      const std::array units{kernel::unit_draw<T>(block, i, kBits),
                             kernel::unit_draw<T>(block, i + 1, kBits)};
      if (random.kind == Random::Kind::Bernoulli) {
        for (int j = 0; j < 2; ++j) values[i + j] = static_cast<T>(units[j] < first) * second;
      } else {
        const std::array normals = kernel::normal_pair(units[0], units[1]);
        for (int j = 0; j < 2; ++j) values[i + j] = first + second * normals[j];
      }
    }
  });
}

void fill_integers(const Random& random, const View& y) {
  const auto low = static_cast<std::uint64_t>(random.first.integer());
  const auto range = static_cast<std::uint64_t>(random.second.integer()) - low;
  generate_random<int64_t>(random, y, [=](int64_t* values, const PhiloxBlock& block) {
    for (int i = 0; i < 2; ++i) {
      values[i] =
          static_cast<int64_t>(low + kernel::bounded_draw(kernel::wide_word(block, i), range));
    }
  });
}

void fill_permutation(const Random& random, const View& y) {
  const Buffer<int64_t> order(y.count);
  for (int64_t i = 0; i < y.count; ++i) {
    const PhiloxBlock block = kernel::philox(random.seed, random.offset + i / 2);
    const auto j =
        static_cast<int64_t>(kernel::bounded_draw(kernel::wide_word(block, i % 2), i + 1));
    order[i] = i;
    std::swap(order[i], order[j]);
  }
  store_run(order.data(), y.data, y.dtype, 0, y.count);
}

}  // namespace

void run(const kernel::Range& range, const Operands& operands) {
  const DType dtype = promote_types(range.start.dtype(), range.step.dtype());
  if (is_complex(dtype)) {
    fill_range<Complex>(range, operands.out());
  } else if (is_floating_point(dtype)) {
    fill_range<double>(range, operands.out());
  } else {
    fill_range<int64_t>(range, operands.out());
  }
}

void run(const Random& random, const Operands& operands) {
  const View& y = operands.out();
  switch (random.kind) {
    case Random::Kind::Uniform:
      visit_float(y.dtype, [&]<class T>(T) { fill_uniform<T>(random, y); });
      break;
    case Random::Kind::Normal:
    case Random::Kind::Bernoulli:
      visit_float(y.dtype, [&]<class T>(T) { fill_normal_or_bernoulli<T>(random, y); });
      break;
    case Random::Kind::Integer: fill_integers(random, y); break;
    case Random::Kind::Permutation: fill_permutation(random, y); break;
  }
}

}  // namespace wick::cpu
