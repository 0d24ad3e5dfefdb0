// The kernels that generate values: ranges, and random numbers from the counter-based Philox
// generator. An element's value depends only on its position, so threads can fill any part of the
// output. Permutations are the exception: one thread runs a Fisher-Yates shuffle.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/convert.hpp"
#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"
#include "cpu/working_type.hpp"
#include "kernel/draws.hpp"
#include "kernel/formulas.hpp"
#include "kernel/rejection_draws.hpp"

namespace wick::cpu {
namespace {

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
  const int64_t turn = range.end ? y.count / 2 : y.count;
  const auto fill = [=, last = y.count - 1](T* values, int64_t first, int64_t count) {
    const int64_t forward = std::clamp<int64_t>(turn - first, 0, count);
    for (int64_t i = 0; i < forward; ++i)
      values[i] = AddScaled::apply(start, convert<T>(first + i), step);
    for (int64_t i = forward; i < count; ++i)
      values[i] = AddScaled::apply(end, convert<T>(first + i - last), step);
  };
  if (y.dtype != dtype_of<T>()) return generate<T>(y, fill);
  parallel_runs(y.count, 1,
                [&](int64_t first, int64_t count) { fill(y.as<T>() + first, first, count); });
}

/// `draw(values, words, count)` turns Philox words into `count` values. It may round `count` up to
/// whole vectors, as both buffers have room for that.
template <class T, class Draw>
void fill_from_words(const Random& random, const View& y, const Draw& draw) {
  constexpr int64_t kWords = sizeof(T) / sizeof(std::uint32_t);
  generate<T>(y, [&](T* values, int64_t first, int64_t count) {
    std::array<std::uint32_t, kBlockElements * kWords> words;
    target().philox(words.data(), round_up(count * kWords, kRandomWords), random.seed,
                    random.offset + first / kernel::kDrawsPerBlock<T>);
    draw(values, words.data(), count);
  });
}

/// `draw(block)` gives the values of one Philox block.
template <class T, class Draw>
void fill_random(const Random& random, const View& y, const Draw& draw) {
  fill_from_words<T>(random, y, [&](T* values, const std::uint32_t* words, int64_t count) {
    for (int64_t i = 0; i < count; i += kernel::kDrawsPerBlock<T>, words += 4)
      std::ranges::copy(draw({words[0], words[1], words[2], words[3]}), values + i);
  });
}

void fill_normal_floats(const Random& random, const View& y) {
  fill_from_words<float>(random, y, [&](float* values, const std::uint32_t* words, int64_t count) {
    target().normals(values, words, round_up(count, kRandomWords),
                     static_cast<float>(random.first.real()),
                     static_cast<float>(random.second.real()));
  });
}

void fill_by_rejection(const Random& random, const View& y, const View& parameters) {
  const kernel::RejectionDraw draw(random);
  generate<double>(y, [&](double* values, int64_t first, int64_t count) {
    converter<double>(y.dtype).load(
        values, {parameters.data + first * element_size(y.dtype), 1, 0, count, 1});
    for (int64_t i = 0; i < count; ++i)
      values[i] = draw(values[i], random.seed, random.offset + first + i);
  });
}

void fill_permutation(const Random& random, const View& y) {
  const Buffer<int64_t> order(y.count);
  for (int64_t i = 0; i < y.count; ++i) {
    order[i] = i;
    std::swap(order[i], order[kernel::shuffle_position(random.seed, random.offset, i)]);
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
  if (random.kind >= Random::Kind::Gamma) {
    fill_by_rejection(random, y, operands.in(1));
  } else if (random.kind == Random::Kind::Permutation) {
    fill_permutation(random, y);
  } else if (random.kind == Random::Kind::Integer) {
    fill_random<int64_t>(random, y, kernel::IntegerDraws(random));
  } else if (random.kind == Random::Kind::Normal && y.dtype != DType::Float64) {
    fill_normal_floats(random, y);
  } else {
    visit_float(y.dtype, [&]<class T>(T) {
      fill_random<T>(random, y, kernel::FloatDraws<T>(random, y.dtype));
    });
  }
}

}  // namespace wick::cpu
