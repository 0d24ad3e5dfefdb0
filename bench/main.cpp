// Wick's side of the benchmark, which run.py drives.
//
// wick_bench ROW INPUTS RESULTS [DEVICE]
//   Writes RESULTS and prints its growth in memory. Then for each line with a count, it prints the
//   seconds for one of that many runs: replays of a graph, if the line ends in "graph". If it
//   ends in "profile", a table of the ops goes to standard error.
//   Under mpirun, the ranks share a training row's batch, and rank 0 speaks for them.
// wick_bench cold-start INPUTS
//   Prints a class and its peak memory.
// wick_bench generate MODEL
//   Times a language model, as generation.hpp describes.
// wick_bench limits
//   Prints its threads and target. Then for each line, it prints the peak FLOP/s and bytes/s.
#include <fstream>
#include <iostream>
#include <vector>

#include "generation.hpp"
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

/// Reads the next request. Only rank 0 has standard input, so it broadcasts the count to the
/// others.
bool next_request(std::string& line) {
  const bool leads = wick::distributed::get_rank() == 0;
  const wick::Tensor count =
      wick::tensor(leads && std::getline(std::cin, line) ? std::stoi(line) : 0);
  wick::distributed::broadcast(count);
  if (!leads) line = std::to_string(count.item<int>());
  return count.item<int>() > 0;
}

void serve_row(const std::string& name, const std::string& inputs, const std::string& results,
               wick::Device device) {
  wick::distributed::init_process_group();
  if (wick::distributed::get_rank() != 0) std::cout.rdbuf(nullptr);
  const long idle = peak_memory();
  // TF32 is off for the results that are compared, and back at its default for the timed runs.
  const bool tf32 = wick::cuda::cudnn_allow_tf32();
  wick::cuda::set_cudnn_allow_tf32(false);
  bench::Row row = bench::make_row(name, wick::load(inputs, {.device = device}));
  wick::cuda::set_cudnn_allow_tf32(tf32);
  const long growth = peak_memory() - idle;
  if (wick::distributed::get_rank() == 0) wick::save(row.results, results);
  row.results = {};
  std::cout << growth << '\n' << std::flush;

  std::optional<wick::Graph> graph;
  for (std::string line; next_request(line);) {
    const int count = std::stoi(line);
    const bool replays = line.ends_with("graph");
    if (replays && !graph) graph.emplace(device, row.run);
    const wick::Profile profile;
    std::optional<wick::Profiler> profiler;
    if (line.ends_with("profile")) profiler.emplace(profile);
    const double seconds = bench::seconds_for([&] {
      for (int i = 0; i < count; ++i) replays ? graph->replay() : row.run();
      wick::synchronize(device);
    });
    std::cout << seconds / count << '\n' << std::flush;
    if (profiler) std::cerr << profile.table();
  }
  wick::distributed::destroy_process_group();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "limits") {
    std::cout << wick::get_num_threads() << ' ' << wick::cpu_target() << '\n';
    for (std::string line; std::getline(std::cin, line);)
      std::cout << bench::peak_flops() << ' ' << bench::peak_bytes_per_second() << '\n';
  } else if (words[0] == "generate") {
    bench::serve_generation(words.at(1), peak_memory);
  } else if (words[0] == "cold-start") {
    std::cout << bench::classify_once(words.at(1)) << ' ' << peak_memory() << '\n';
  } else {
    serve_row(words[0], words.at(1), words.at(2),
              wick::Device::parse(words.size() > 3 ? words[3] : "cpu"));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "wick_bench: " << error.what() << '\n';
  return 1;
}
