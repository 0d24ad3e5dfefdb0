// Wick's side of the benchmark, which run.py drives.
//
//   wick_bench ROW INPUTS RESULTS   writes RESULTS, prints its growth in memory, then for each
//   count
//                                   that it reads, prints the seconds for one of that many runs
//   wick_bench cold-start INPUTS    prints a class and its peak memory
//   wick_bench limits               prints its threads and target, then for each line that it
//   reads,
//                                   the peak FLOP/s and bytes/s
#include <fstream>
#include <iostream>
#include <vector>

#include "limits.hpp"
#include "rows.hpp"

namespace {

long peak_memory() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  long kilobytes = 0;
  status >> kilobytes;
  return 1024 * kilobytes;
}

void serve_row(const std::string& name, const std::string& inputs, const std::string& results) {
  const long idle = peak_memory();
  bench::Row row = bench::make_row(name, wick::load(inputs));
  const long growth = peak_memory() - idle;
  wick::save(std::exchange(row.results, {}), results);
  std::cout << growth << '\n';
  for (int count = 0; std::cin >> count;) {
    const double seconds = bench::seconds_for([&] {
      for (int i = 0; i < count; ++i) row.run();
    });
    std::cout << seconds / count << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "limits") {
    std::cout << wick::get_num_threads() << ' ' << wick::cpu_target() << '\n';
    for (std::string line; std::getline(std::cin, line);)
      std::cout << bench::peak_flops() << ' ' << bench::peak_bytes_per_second() << '\n';
  } else if (words[0] == "cold-start") {
    std::cout << bench::classify_once(words.at(1)) << ' ' << peak_memory() << '\n';
  } else {
    serve_row(words[0], words.at(1), words.at(2));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "wick_bench: " << error.what() << '\n';
  return 1;
}
