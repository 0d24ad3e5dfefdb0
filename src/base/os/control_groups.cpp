#include "base/os/control_groups.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <string>
#include <vector>

#include "base/os/process.hpp"
#include "base/sizes.hpp"

namespace wick::os {
namespace {

// The folders that can limit this process: its own group and each one above, in versions 1 and 2.
std::vector<std::string> control_groups(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream memberships(root + "/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const auto first = line.find(':');
    const auto second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = ',' + line.substr(first + 1, second - first - 1) + ',';
    const bool unified = controllers == ",,";
    if (!unified && controllers.find(',' + controller + ',') == std::string::npos) continue;
    const std::string mount = root + "/sys/fs/cgroup" + (unified ? "" : '/' + controller);
    for (std::string group = line.substr(second + 1);; group.erase(group.rfind('/'))) {
      folders.push_back(mount + group);
      if (group.find('/') == std::string::npos) break;
    }
  }
  return folders;
}

// 0 stands for a number that is absent, such as the "max" of a group with no limit.
std::array<int64_t, 2> read_numbers(const std::string& path) {
  std::array<int64_t, 2> numbers{};
  std::ifstream(path) >> numbers[0] >> numbers[1];
  return numbers;
}

}  // namespace

std::optional<int64_t> cpu_quota(const std::string& root) {
  std::optional<int64_t> tightest;
  for (const std::string& folder : control_groups(root, "cpu")) {
    auto [quota, period] = read_numbers(folder + "/cpu.max");
    if (quota <= 0) {
      quota = read_numbers(folder + "/cpu.cfs_quota_us")[0];
      period = read_numbers(folder + "/cpu.cfs_period_us")[0];
    }
    if (quota <= 0 || period <= 0) continue;
    const int64_t cpus = ceil_div(quota, period);
    tightest = std::min(tightest.value_or(cpus), cpus);
  }
  return tightest;
}

std::optional<int64_t> memory_quota() {
  std::optional<int64_t> tightest;
  for (const std::string& folder : control_groups("", "memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      const int64_t limit = read_numbers(folder + file)[0];
      if (limit > 0) tightest = std::min(tightest.value_or(limit), limit);
    }
  }
  return tightest;
}

}  // namespace wick::os
