// Runs GPU kernel bodies on the host, one thread at a time. The order is shuffled, so a body that
// depends on the order of threads fails its tests. cuda/launcher.hpp documents each function.
#pragma once

#include <complex>
#include <numeric>
#include <vector>

#include "gpu/queue.hpp"
#include "kernel/host_device.hpp"
#include "sim/machine.hpp"

namespace wick::gpu {

template <class T>
using Complex = std::complex<T>;

template <detail::HalfFloat Half>
float to_float(Half value) {
  return value;
}

template <detail::HalfFloat Half>
Half from_float(float value) {
  return Half(value);
}

inline bool replace(unsigned* word, unsigned expected, unsigned value) {
  return std::atomic_ref(*word).compare_exchange_strong(expected, value);
}

/// Visits each number below `count` once. A stride near `count` over the golden ratio scatters them
/// best.
template <class Visit>
void for_each_shuffled(int64_t count, const Visit& visit) {
  int64_t stride = count / 8 * 5 + 3;
  while (std::gcd(stride, count) != 1) ++stride;
  for (int64_t done = 0, i = count / 2; done < count; ++done, i = (i + stride) % count) visit(i);
}

template <class Body>
void check_body() {
  static_assert(std::is_trivially_copyable_v<Body> && sizeof(Body) <= 4000,
                "a launch copies up to 4 KB of arguments, byte by byte");
}

template <class Body>
void launch(Queue& queue, int64_t threads, const Body& body) {
  check_body<Body>();
  if (threads > 0) sim::enqueue(queue.stream(), [=] { for_each_shuffled(threads, body); });
}

template <class Body>
void launch_teams(Queue& queue, int64_t teams, int lanes, const Body& body) {
  check_body<Body>();
  sim::enqueue(queue.stream(), [=] {
    std::vector<typename Body::State> states(lanes);
    for_each_shuffled(teams, [&](int64_t team) {
      int done = 0;
      for_each_shuffled(lanes, [&](int lane) { states[done++] = body.gather(team, lane, lanes); });
      for (int half = lanes / 2; half > 0; half /= 2) {
        for (int i = 0; i < half; ++i) states[i] = Body::merge(states[i], states[i + half]);
      }
      for_each_shuffled(lanes, [&](int lane) { body.finish(team, lane, lanes, states[0]); });
    });
  });
}

}  // namespace wick::gpu
