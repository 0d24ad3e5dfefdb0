// What the machine can do at best, on as many threads as Wick uses.
#pragma once

#include <chrono>

namespace bench {

double peak_flops();
double peak_bytes_per_second();

template <class Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace bench
