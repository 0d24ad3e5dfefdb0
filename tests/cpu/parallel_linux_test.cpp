#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/os/process.hpp"
#include "small_training.hpp"

namespace wick::pool_tests {
namespace {

int status_of_child(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    body();
    syscall(SYS_exit_group, 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

using Topology = WithFolder;

TEST_F(Topology, TheHardwareThreadsOfACoreCountOnce) {
  for (const int cpu : {0, 1, 2, 3}) {
    (void)write(
        "sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/topology/thread_siblings_list",
        cpu % 2 == 0 ? "0,2\n" : "1,3\n");
  }
  EXPECT_EQ(os::cores_among({0, 1, 2, 3}, folder.string()), 2);
  EXPECT_EQ(os::cores_among({0, 2}, folder.string()), 1);
  EXPECT_EQ(os::cores_among({2, 3, 8, 9}, folder.string()), 4);
}

TEST_F(Pool, WorksInAForkedChild) {
  set_num_threads(3);
  EXPECT_THAT(ones({1 << 20}).sum(), HasValues({1 << 20}));
  EXPECT_EQ(status_of_child([] { _exit(ones({1 << 20}).sum().item<int>() == 1 << 20 ? 0 : 1); }),
            0);
}

TEST_F(Pool, AWarmStepOnOneThreadMakesNoSystemCall) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's allocator makes calls of its own";
#elif !defined(__GLIBC__)
  GTEST_SKIP() << "musl's allocator makes calls of its own";
#endif
  constexpr int kNoFilter = 77;
  const int status = status_of_child([] {
    const ThreadLimit one(1);
    Training training;
    for (int i = 0; i < 5; ++i) training.step();
    std::array<sock_filter, 4> only_exit{{
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    }};
    const sock_fprog filter{only_exit.size(), only_exit.data()};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
      _exit(kNoFilter);
    for (int i = 0; i < 20; ++i) training.step();
    syscall(SYS_exit_group, 0);
  });
  if (WIFEXITED(status) && WEXITSTATUS(status) == kNoFilter)
    GTEST_SKIP() << "this system has no seccomp";
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace wick::pool_tests
