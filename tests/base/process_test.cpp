#include <array>
#include <future>
#include <numeric>
#include <thread>

#include "base/os/process.hpp"
#include "support/testing.hpp"

namespace wick {
namespace {

using CpuQuota = WithFolder;

TEST_F(CpuQuota, IsTheTightestOfAllEnclosingGroups) {
  (void)write("proc/self/cgroup", "0::/pod/container\n");
  (void)write("sys/fs/cgroup/pod/container/cpu.max", "max 100000\n");
  EXPECT_EQ(os::cpu_quota(folder.string()), std::nullopt);
  (void)write("sys/fs/cgroup/cpu.max", "1600000 100000\n");
  (void)write("sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
  EXPECT_EQ(os::cpu_quota(folder.string()), 2);
}

TEST_F(CpuQuota, ReadsVersionOneWhereTheGroupIsMountedAtTheRoot) {
  (void)write("proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/docker/abc\n");
  (void)write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  (void)write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(os::cpu_quota(folder.string()), 2);
}

TEST(Process, AThreadHasMegabytesOfStack) {
  const auto sum = std::make_shared<std::promise<int>>();
  ASSERT_TRUE(os::start_thread([sum] {
    std::array<char, 4 << 20> large;
    large.fill(1);
    sum->set_value(std::accumulate(large.begin(), large.end(), 0));
  }));
  EXPECT_EQ(sum->get_future().get(), 4 << 20);
}

TEST(Process, AThreadsExitCallsTheHook) {
  const os::ThreadExitHook hook([](void* calls) { ++*static_cast<int*>(calls); });
  int calls = 0;
  std::thread([&] { EXPECT_TRUE(hook.call_at_exit(&calls)); }).join();
  EXPECT_EQ(calls, 1);
}

TEST(Process, PagesAreGivenBackInAnyOrder) {
  const int64_t page = os::page_size();
  auto* const pages = static_cast<char*>(os::map_pages(3 * page));
  ASSERT_NE(pages, nullptr);
  pages[0] = pages[2 * page] = 7;
  os::unmap_pages(pages + page, page);
  EXPECT_EQ(pages[0], 7);
  os::unmap_pages(pages, page);
  EXPECT_EQ(pages[2 * page], 7);
  os::unmap_pages(pages + 2 * page, page);
}

TEST(Process, TheMachineHasProcessorsAndMemory) {
  EXPECT_GE(os::usable_cores(), 1);
  EXPECT_LE(os::usable_cores(), std::ssize(os::allowed_cpus()));
  EXPECT_GT(os::usable_memory(), 64 << 20);
  EXPECT_NE(os::random_seed(), os::random_seed());
}

}  // namespace
}  // namespace wick
