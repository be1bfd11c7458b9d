#include "capture/command.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/format.h"

namespace dverg::capture {
namespace {

// Other threads may have held locks at the fork, so this allocates nothing.
[[noreturn]] void run_when_released(int gate, const char* program, char* const* arguments) {
  constexpr int not_run = 127;
  char byte = 0;
  if (TEMP_FAILURE_RETRY(::read(gate, &byte, 1)) == 1) {
    ::execvp(program, arguments);
    const int number = errno;
    ::send(gate, &number, sizeof number, MSG_NOSIGNAL);
  }
  ::_exit(not_run);
}

}  // namespace

std::string find_program(const std::string& word) {
  if (word.find('/') != std::string::npos) {
    if (::access(word.c_str(), X_OK) != 0) throw io_error(word);
    return word;
  }
  const char* const variable = std::getenv("PATH");
  const std::string_view folders = variable != nullptr ? variable : "/bin:/usr/bin";
  for (std::size_t begin = 0; begin <= folders.size();) {
    const std::size_t end = std::min(folders.find(':', begin), folders.size());
    std::string path =
        format("{}/{}", end == begin ? "." : folders.substr(begin, end - begin), word);
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        ::access(path.c_str(), X_OK) == 0) {
      return path;
    }
    begin = end + 1;
  }
  const bool is_here = ::access(word.c_str(), X_OK) == 0;
  throw Error(ErrorCode::missing_file,
              is_here ? format("no such command in PATH; did you mean './{}'?", word)
                      : "no such command in PATH",
              {.file = word});
}

Command::Command(std::vector<std::string> words) : program_(find_program(words.at(0))) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) throw io_error(program_);
  gate_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  pid_ = ::fork();
  if (pid_ < 0) throw io_error(program_);
  if (pid_ == 0) {
    ::close(gate_.get());
    run_when_released(far_end.get(), program_.c_str(), arguments.data());
  }
}

Command::~Command() {
  if (gate_) {
    ::shutdown(gate_.get(), SHUT_WR);
    reap(0);
  }
  terminate();
}

void Command::release() {
  const Descriptor gate = std::move(gate_);
  int number = 0;
  ::send(gate.get(), "", 1, MSG_NOSIGNAL);
  if (TEMP_FAILURE_RETRY(::read(gate.get(), &number, sizeof number)) > 0) {
    reap(0);
    throw io_error(program_, number);
  }
}

void Command::reap(int flags) {
  constexpr int signalled = 128;
  if (status_) return;
  int status = 0;  // stays so if SIGCHLD is ignored, and the kernel has thrown the status away
  if (TEMP_FAILURE_RETRY(::waitpid(pid_, &status, flags)) == 0) return;
  status_ = WIFSIGNALED(status) ? signalled + WTERMSIG(status) : WEXITSTATUS(status);
}

std::optional<int> Command::status() {
  reap(WNOHANG);
  return status_;
}

int Command::wait() {
  reap(0);
  return status_.value_or(0);
}

void Command::terminate() {
  if (!status()) ::kill(pid_, SIGTERM);
}

}  // namespace dverg::capture
