// A command that is started held: it has its pid, so that events can be opened on it, and runs
// nothing until it is released. It keeps this process's standard streams and environment.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace dverg::capture {

// The file that a shell would run for this word. Throws `Error` if there is none.
std::string find_program(const std::string& word);

class Command {
 public:
  explicit Command(std::vector<std::string> words);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  // One that is still held never runs. One that still runs is asked to end, and not waited for.
  ~Command();

  std::int32_t pid() const { return pid_; }
  // Throws `Error` if the program cannot be run.
  void release();
  // As a shell gives it: 128 and the number, for a signal. Empty while the command runs.
  std::optional<int> status();
  int wait();
  // The file that runs.
  const std::string& program() const { return program_; }
  // Sends SIGTERM.
  void terminate();

 private:
  void reap(int flags);

  std::string program_;
  std::int32_t pid_ = -1;
  Descriptor gate_;  // a byte releases the child, and a failed exec answers with its errno
  std::optional<int> status_;
};

}  // namespace dverg::capture
