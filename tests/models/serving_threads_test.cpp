// Callers on many threads, whom one `TextGenerator` batches.
#include <atomic>
#include <thread>

#include "served_models.hpp"

namespace wick::models {
namespace {

constexpr int kServedCallers = 6;

void on_serving_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::thread> threads;
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
  for (std::thread& thread : threads) thread.join();
}

std::vector<int64_t> callers_prompt(int caller) { return prompt_of(40 + 15 * caller, caller % 2); }

std::vector<Reading> callers_readings(const TextGenerator& generator) {
  std::vector<Reading> readings;
  for (int i = 0; i < kServedCallers; ++i) {
    generator.clear_cache();
    readings.push_back(reading_of(generator, callers_prompt(i), observed(40, i)));
  }
  generator.clear_cache();
  return readings;
}

TEST(ServingThreads, CallersGetTheirOwnBitsWithAndWithoutWaiting) {
  TextGenerator generator = served_in_blocks();
  const std::vector<Reading> expected = callers_readings(generator);
  // The longest text takes 3 pages, of half floats.
  for (const int64_t pages : {100, 3}) {
    const int64_t limit = pages * kServedPageBytes / 2;
    generator.set_serving_options({.cache_bytes = limit, .step_tokens = 32});
    on_serving_threads(kServedCallers, [&](int i) {
      for (int round = 0; round < 3; ++round) {
        EXPECT_EQ(reading_of(generator, callers_prompt(i), observed(40, i)), expected[i]);
        EXPECT_LE(generator.serving_statistics().cache_bytes, limit);
      }
    });
  }
}

/// Reads to the end under a flag that another thread keeps setting.
Reading read_despite(std::atomic<bool>& stop, TextStream stream) {
  const CancelWhen cancel(stop);
  for (;; stop = false) {
    try {
      return read_all(stream);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Cancelled) throw;
    }
  }
}

TEST(ServingThreads, NoCallersTroubleReachesAnother) {
  TextGenerator generator = served_in_blocks();
  const std::vector<Reading> expected = callers_readings(generator);
  generator.set_serving_options({.cache_bytes = 5 * kServedPageBytes / 2, .step_tokens = 32});
  std::array<std::atomic<bool>, kServedCallers> stops{};
  std::atomic<int> finished = 0;
  std::thread troublemaker([&] {
    for (int round = 0; finished < kServedCallers && round < 200; ++round) {
      // Every other caller is interrupted, whether it is waiting or running a step.
      stops[2 * round % kServedCallers] = true;
      if (round % 16 == 15) generator.clear_cache();
      TextStream dropped = generator.stream_ids(callers_prompt(round % 3), observed(40));
      (void)dropped.next();
      const Autocast autocast(DeviceType::CPU);
      if (round % 4 == 0) (void)dropped.next();
    }
  });
  on_serving_threads(kServedCallers, [&](int i) {
    for (int round = 0; round < 3; ++round) {
      EXPECT_EQ(read_despite(stops[i], generator.stream_ids(callers_prompt(i), observed(40, i))),
                expected[i]);
    }
    ++finished;
  });
  troublemaker.join();
  const ServingStatistics end = generator.serving_statistics();
  EXPECT_EQ(end.running + end.waiting, 0);
}

}  // namespace
}  // namespace wick::models
