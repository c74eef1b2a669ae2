#include <sys/syscall.h>
#include <sys/wait.h>

#include <filesystem>
#include <thread>

#include "scheduler/fixture.hpp"

namespace weft::testing {
namespace {

// The kernel's view, thread by thread. One that is exiting runs no more code.
bool every_thread_has_group(gid_t group) {
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream status(thread.path() / "status");
    std::string word;
    while (status >> word && word != "Gid:") continue;
    gid_t real = 0;
    gid_t effective = 0;
    if (!(status >> real >> effective) || effective == group) continue;
    if (!eventually([&] { return !std::filesystem::exists(thread.path()); })) return false;
  }
  return true;
}

TEST(Credentials, ChangeOnEveryThreadWhileTasksSwitchAndStacksAreMade) {
  // Without privileges only the same id can be set, which still shows that the call returns.
  const bool privileged = geteuid() == 0 && !emulated();
  const gid_t original = getegid();
  run({.procs = 4, .log = [](Severity, std::string_view) {}}, [&] {
    TaskGroup load;
    for (int task = 0; task < 8; ++task) {
      load.go([] {
        while (!this_task::cancelled()) yield();
      });
    }
    for (gid_t round = 1; round <= 100; ++round) {
      for (int task = 0; task < 4; ++task) load.go([] { sleep_for(1h); });
      const gid_t group = privileged ? round : original;
      if (round % 2 == 0) {
        EXPECT_EQ(setegid(group), 0);
      } else {
        std::thread([group] { EXPECT_EQ(setegid(group), 0); }).join();
      }
      EXPECT_TRUE(every_thread_has_group(group)) << round;
    }
    EXPECT_EQ(setegid(original), 0);
    load.cancel();
  });
}

TEST(Credentials, CanBeChangedBetweenForkAndExec) {
  run([] {
    const pid_t child = fork();
    if (child == 0) syscall(SYS_exit_group, setuid(getuid()) == 0 ? 7 : 1);
    int status = 0;
    blocking([&] { waitpid(child, &status, 0); });
    EXPECT_EQ(WEXITSTATUS(status), 7);
  });
}

}  // namespace
}  // namespace weft::testing
