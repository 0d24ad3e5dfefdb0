#include "base/os/process.hpp"
#include "support/testing.hpp"

namespace wick {
namespace {

using CpuQuota = WithFolder;

TEST_F(CpuQuota, IsTheTightestOfAllEnclosingGroups) {
  (void)write("proc/self/cgroup", "0::/pod/container\n");
  (void)write("sys/fs/cgroup/pod/container/cpu.max", "max 100000\n");
  EXPECT_EQ(os::cpu_quota(folder), std::nullopt);
  (void)write("sys/fs/cgroup/cpu.max", "1600000 100000\n");
  (void)write("sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
  EXPECT_EQ(os::cpu_quota(folder), 2);
}

TEST_F(CpuQuota, ReadsVersionOneWhereTheGroupIsMountedAtTheRoot) {
  (void)write("proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/docker/abc\n");
  (void)write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  (void)write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(os::cpu_quota(folder), 2);
}

}  // namespace
}  // namespace wick
