#include "dverg/stacks.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

namespace dverg {
namespace {

// Says that it has arrived, and stays until the other end is closed.
[[gnu::noinline]] void wait_for_parent(int socket) {
  char byte = 0;
  ::_exit(::write(socket, &byte, 1) == 1 && ::read(socket, &byte, 1) == 0 ? 0 : 1);
}

class StackReaderTest : public testing::Test {
 protected:
  void SetUp() override {
    std::array<int, 2> ends{};
    ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    child = ::fork();
    ::close(ends[child == 0 ? 0 : 1]);
    if (child == 0) wait_for_parent(ends[1]);
    socket = ends[0];
    char byte = 0;
    ASSERT_EQ(::read(socket, &byte, 1), 1);
  }
  void TearDown() override {
    ::close(socket);
    ::waitpid(child, nullptr, 0);
  }

  pid_t child = -1;
  int socket = -1;
};

TEST_F(StackReaderTest, VisitsNamedFramesThatOutliveTheVisit) {
  StackReader reader = StackReader::snapshot(child);
  std::vector<const CodePlace*> places;
  const StackSummary summary = reader.visit([&](const Stack& stack) {
    EXPECT_EQ(stack.tid, child);
    EXPECT_EQ(stack.end, StackEnd::root);
    places.assign(stack.places.begin(), stack.places.end());
  });
  std::vector<std::string> functions;
  for (const CodePlace* place : places) {
    for (const Frame& frame : place->location.frames) functions.emplace_back(frame.function);
  }
  EXPECT_THAT(functions, testing::Contains(testing::HasSubstr("wait_for_parent")));
  EXPECT_THAT(functions, testing::Contains("main"));
  EXPECT_EQ(summary.stacks, 1);
  EXPECT_THAT(summary.notes.at(0), testing::StartsWith("1 thread: 1 complete"));
}

TEST_F(StackReaderTest, ReadsItsSourceOnce) {
  StackReader reader = StackReader::snapshot(child);
  const std::vector<MappedModule> modules = reader.modules();
  EXPECT_TRUE(std::ranges::any_of(modules, [](const MappedModule& module) {
    return module.name.ends_with("/libc.so.6") && module.found && !module.build_id.empty();
  }));
  EXPECT_THROW(reader.visit([](const Stack&) {}), Error);
}

}  // namespace
}  // namespace dverg
