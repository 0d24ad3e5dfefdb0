// The geometry of pooling. Both directions are written as gathers: each destination pixel is stored
// once, from a list of source pixels, so threads never write to the same place. In backward, the
// sources of an input pixel are the windows that cover it.
#pragma once

#include <algorithm>
#include <vector>

#include "cpu/images.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

/// The source positions of each destination along one axis, in compressed sparse row (CSR) form.
/// `of(i)` gives those of destination i.
template <class T>
struct PoolSources {
  std::vector<int64_t> starts{0};
  std::vector<int64_t> sources;
  /// What average pooling divides each window by, along this axis.
  std::vector<T> divisors;

  [[nodiscard]] std::span<const int64_t> of(int64_t i) const {
    return {sources.data() + starts[i], sources.data() + starts[i + 1]};
  }

  /// The transpose, which lists the windows that cover each input.
  [[nodiscard]] PoolSources reversed(int64_t inputs) const {
    PoolSources back{std::vector<int64_t>(inputs + 1), sources, divisors};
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
PoolSources<T> list_sources(const kernel::Pool& pool, int axis, int64_t inputs, int64_t windows) {
  const kernel::Window window = pool.windows ? (*pool.windows)[axis] : kernel::Window();
  const bool adaptive = !pool.windows;
  PoolSources<T> links;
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
struct PoolRows {
  PoolRows(const kernel::Pool& pool, const kernel::View& destination, const kernel::View& source)
      : to(destination),
        from(source),
        down(pool.backward ? list_sources<T>(pool, 0, to.height, from.height)
                           : list_sources<T>(pool, 0, from.height, to.height)),
        across(pool.backward ? list_sources<T>(pool, 1, to.width, from.width)
                             : list_sources<T>(pool, 1, from.width, to.width)) {}

  /// Calls `body(row)` for each `PoolRow` of the destination, on any threads.
  void for_each(const auto& body) const {
    const int64_t row_work = std::ssize(across.sources) * to.channels;
    parallel_for(to.count * to.height, grain_for(row_work), [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t image = task / to.height;
        const int64_t h = task % to.height;
        body(PoolRow<T>{to.pixel(image, h, 0), h, to.width, from.pixel(image, 0, 0), from.width,
                        to.channels, down.of(h), across.starts.data(), across.sources.data()});
      }
    });
  }

  /// The same row in a view that has the destination's layout, or null if that view is absent.
  template <class Element>
  [[nodiscard]] Element* same_row_in(const PoolRow<T>& row, const kernel::View& view) const {
    return view.present ? view.as<Element>() + (row.destination - to.data) : nullptr;
  }

  /// Writes a row of the gradient of max pooling.
  void max_pool_backward(const PoolRow<T>& row, const kernel::View& positions) const {
    routines<T>().max_pool_grad(
        row, positions.as<typename PoolRow<T>::Position>() + (row.source - from.data));
  }

  Images<T> to;
  Images<T> from;
  PoolSources<T> down;
  PoolSources<T> across;
};

}  // namespace wick::cpu
