#include "limits.hpp"

#include <wick/runtime.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>
#include <vector>

namespace bench {
namespace {

constexpr int kChains = 12;
constexpr long kRounds = 5'000'000;

template <class Work>
double best_seconds_on_all_threads(const Work& work) {
  const auto on_all = [&] {
    std::vector<std::jthread> threads;
    for (int i = 1; i < wick::get_num_threads(); ++i) threads.emplace_back(work, i);
    work(0);
  };
  return std::min({seconds_for(on_all), seconds_for(on_all), seconds_for(on_all)});
}

// Runs enough independent chains of fused multiply-adds (FMA) to hide their latency.
template <class Vector>
[[gnu::always_inline]] inline void multiply_add() {
  static volatile float seed = 0.5F;
  const Vector factor = Vector{} + seed;
  std::array<Vector, kChains> sums;
  for (Vector& sum : sums) sum = Vector{} + seed;
  for (long round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  Vector total{};
  for (const Vector& sum : sums) total += sum;
  [[maybe_unused]] const volatile Vector kept = total;
}

using Floats4 = float __attribute__((vector_size(16)));
#if defined(__x86_64__)
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));
[[gnu::target("avx2,fma")]] void multiply_add_8(int /*thread*/) { multiply_add<Floats8>(); }
[[gnu::target("avx512f")]] void multiply_add_16(int /*thread*/) { multiply_add<Floats16>(); }
#endif
void multiply_add_4(int /*thread*/) { multiply_add<Floats4>(); }

/// Reads one byte of each cache line, and prefetches as a kernel would.
void touch_lines(const char* bytes, std::size_t count) {
  constexpr std::size_t kAhead = 4096;
  int sum = 0;
  for (std::size_t i = 0; i < count; i += 64) {
    __builtin_prefetch(bytes + std::min(i + kAhead, count - 1), 0, 2);
    sum += static_cast<unsigned char>(bytes[i]);
  }
  [[maybe_unused]] const volatile int kept = sum;
}

}  // namespace

double peak_flops() {
  const auto rate = [](int lanes, void (*work)(int)) {
    return 2.0 * lanes * kChains * kRounds * wick::get_num_threads() /
           best_seconds_on_all_threads(work);
  };
#if defined(__x86_64__)
  if (wick::cpu_target() == "avx512") return rate(16, multiply_add_16);
  if (wick::cpu_target() == "avx2") return rate(8, multiply_add_8);
#endif
  return rate(4, multiply_add_4);
}

double peak_bytes_per_second() {
  // The buffers are far larger than any cache. The fastest of three loops counts, and the
  // bytes of both buffers count as traffic.
  constexpr std::size_t kBytes = std::size_t{256} << 20U;
  static std::vector<char> first(kBytes, 1);
  static std::vector<char> second(kBytes, 1);
  const std::size_t share = kBytes / wick::get_num_threads();
  const double reading = best_seconds_on_all_threads([=](int i) {
    [[maybe_unused]] const volatile int order =
        std::memcmp(&first[i * share], &second[i * share], share);
  });
  const double copying = best_seconds_on_all_threads(
      [=](int i) { std::memcpy(&second[i * share], &first[i * share], share); });
  const double touching = best_seconds_on_all_threads([=](int i) {
    for (const std::vector<char>* buffer : {&first, &second})
      touch_lines(&(*buffer)[i * share], share);
  });
  return 2.0 * kBytes / std::min({reading, copying, touching});
}

}  // namespace bench
