// Both directions of pooling gather: each destination pixel is written once, from a list of
// sources.
#include <algorithm>
#include <vector>

#include "cpu/families.hpp"
#include "cpu/images.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {
namespace {

using kernel::Pool;

/// For one axis: the sources of destination i are `sources[starts[i]]` up to `sources[starts[i +
/// 1]]`.
template <class T>
struct Links {
  std::vector<int64_t> starts{0};
  std::vector<int64_t> sources;
  /// For each window.
  std::vector<T> divisors;

  [[nodiscard]] std::span<const int64_t> of(int64_t i) const {
    return {sources.data() + starts[i], sources.data() + starts[i + 1]};
  }

  [[nodiscard]] Links reversed(int64_t inputs) const {
    Links back{std::vector<int64_t>(inputs + 1), sources, divisors};
    for (const int64_t input : sources) ++back.starts[input + 1];
    for (int64_t i = 0; i < inputs; ++i) back.starts[i + 1] += back.starts[i];
    std::vector<int64_t> next = back.starts;
    for (int64_t window = 0; window < std::ssize(divisors); ++window) {
      for (const int64_t input : of(window)) back.sources[next[input]++] = window;
    }
    return back;
  }
};

template <class T>
Links<T> link_axis(const Pool& pool, int axis, int64_t inputs, int64_t windows) {
  const kernel::Window window = pool.windows ? (*pool.windows)[axis] : kernel::Window();
  const bool adaptive = !pool.windows;
  Links<T> links;
  for (int64_t i = 0; i < windows; ++i) {
    const int64_t begin = adaptive ? i * inputs / windows : i * window.stride - window.padding;
    const int64_t end = adaptive ? ceil_div((i + 1) * inputs, windows)
                                 : begin + (window.size - 1) * window.dilation + 1;
    const int64_t skipped = begin < 0 ? round_up(-begin, window.dilation) : 0;
    for (int64_t at = begin + skipped; at < std::min(end, inputs); at += window.dilation)
      links.sources.push_back(at);
    int64_t divisor = std::ssize(links.sources) - links.starts.back();
    if (pool.count_include_pad) divisor = std::min(end, inputs + window.padding) - begin;
    if (pool.divisor_override != 0) divisor = axis == 0 ? pool.divisor_override : 1;
    links.divisors.push_back(static_cast<T>(divisor));
    links.starts.push_back(std::ssize(links.sources));
  }
  return pool.backward ? links.reversed(inputs) : links;
}

template <class T>
void pool_as(const Pool& pool, const Operands& operands) {
  using Position = typename PoolRow<T>::Position;
  const Images<T> to(operands.out());
  const Images<T> from(operands.in());
  const Images<T>& whole = pool.backward ? to : from;
  const Images<T>& pooled = pool.backward ? from : to;
  const Links<T> down = link_axis<T>(pool, 0, whole.height, pooled.height);
  const Links<T> across = link_axis<T>(pool, 1, whole.width, pooled.width);
  auto* positions = (pool.backward ? operands.in(1) : operands.out(1)).as<Position>();

  const int64_t row_work = std::ssize(across.sources) * to.channels;
  parallel_for(to.count * to.height, grain_for(row_work), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t image = task / to.height;
      const int64_t h = task % to.height;
      const PoolRow<T> row{to.pixel(image, h, 0),
                           h,
                           to.width,
                           from.pixel(image, 0, 0),
                           from.width,
                           to.channels,
                           down.of(h),
                           across.starts.data(),
                           across.sources.data()};
      if (pool.kind != Pool::Kind::Max) {
        routines<T>().average_pool(row, down.divisors.data(), across.divisors.data(),
                                   pool.backward);
      } else if (pool.backward) {
        routines<T>().max_pool_grad(row, positions + (row.source - from.data));
      } else {
        routines<T>().max_pool(
            row, positions != nullptr ? positions + (row.destination - to.data) : nullptr);
      }
    }
  });
}

}  // namespace

void run(const Pool& pool, const Operands& operands) {
  visit_float(operands.out().dtype, [&]<class T>(T) { pool_as<T>(pool, operands); });
}

}  // namespace wick::cpu
