// What only a caller that lives on can see. The command's tests cover the stacks themselves.
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "capture/procfs.h"
#include "capture/sources.h"
#include "capture/tracer.h"
#include "support/errors.h"

namespace dverg::capture {
namespace {

class Child {
 public:
  explicit Child(void (*work)()) : pid_(::fork()) {
    if (pid_ != 0) return;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    work();
    ::_exit(7);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ <= 0) return;
    ::kill(pid_, SIGKILL);
    wait();
  }

  pid_t pid() const { return pid_; }
  void await_state(char state) const {
    while (ThreadStatus(pid_).state() != state) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  int wait() {
    int status = -1;
    ::waitpid(std::exchange(pid_, 0), &status, 0);
    return status;
  }

 private:
  pid_t pid_;
};

void rest() { ::pause(); }

void rest_in_vfork() {
  if (::vfork() != 0) return;  // NOLINT(bugprone-unsafe-functions)
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::pause();
  ::_exit(0);
}

TEST(Process, ThreadThatNeverStopsIsReleased) {
  const Child child(rest_in_vfork);
  child.await_state('D');
  module::ImageCache images({});
  const auto source = snapshot_process(child.pid(), images);
  EXPECT_EQ(ThreadStatus(child.pid()).number("TracerPid"), 0);
  SampleBatch batch;
  ASSERT_TRUE(source->next(batch));
  EXPECT_FALSE(batch.samples.at(0).user_state);
  EXPECT_EQ(source->take_warnings().size(), 1);
}

TEST(Process, ResumesAfterAnException) {
  const Child child(rest);
  const auto fail = [&](auto) {
    EXPECT_EQ(ThreadStatus(child.pid()).state(), 't');
    throw Error(ErrorCode::limit, "on purpose");
  };
  EXPECT_EQ(test::error_of([&] { visit_stopped_threads(child.pid(), fail); }), ErrorCode::limit);
  EXPECT_EQ(ThreadStatus(child.pid()).number("TracerPid"), 0);
  child.await_state('S');
}

TEST(Process, ResumesWhenTheTracerIsKilled) {
  static const Child* target = nullptr;
  const Child child([] {
    ::prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    rest();
  });
  child.await_state('S');
  target = &child;
  Child tracer([] { visit_stopped_threads(target->pid(), [](auto) { ::raise(SIGKILL); }); });
  EXPECT_EQ(tracer.wait(), SIGKILL);
  child.await_state('S');
  EXPECT_EQ(ThreadStatus(child.pid()).number("TracerPid"), 0);
}

// Each signal is taken before raise() returns, unless a tracer swallows it.
void take_signals() {
  static volatile std::sig_atomic_t taken = 1;
  ::signal(SIGUSR1, [](int) { taken = 1; });
  while (taken != 0) {
    taken = 0;
    ::raise(SIGUSR1);
  }
}

TEST(Process, LosesNoSignal) {
  Child child(take_signals);
  for (int round = 0; round < 300; ++round) visit_stopped_threads(child.pid(), [](auto) {});
  ::kill(child.pid(), SIGKILL);
  EXPECT_EQ(child.wait(), SIGKILL);
}

TEST(Process, CallerStillCollectsItsChildren) {
  Child bystander([] {});
  Child target(rest);
  bystander.await_state('Z');
  visit_stopped_threads(target.pid(), [&](auto) {
    ::kill(target.pid(), SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
  });
  EXPECT_EQ(target.wait(), SIGKILL);
  EXPECT_EQ(bystander.wait(), 7 << 8);
}

}  // namespace
}  // namespace dverg::capture
