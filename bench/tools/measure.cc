// Runs a command and prints its wall time in seconds and its peak resident memory in KiB.
// Usage: measure INPUT SECONDS COMMAND...
//
// Unless SECONDS is 0, SIGALRM then ends the command. The exit code is its own, as a shell gives
// it.
//
// The kernel counts a parent's memory at the fork into its child's peak, so the parent has to be
// far smaller than Python.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("usage: measure INPUT SECONDS COMMAND...\n", stderr);
    return EXIT_FAILURE;
  }
  const int input = open(argv[1], O_RDONLY | O_CLOEXEC);
  const int discard = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (input < 0 || discard < 0) {
    std::perror(argv[1]);
    return EXIT_FAILURE;
  }

  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork();
  if (child == 0) {
    dup2(input, STDIN_FILENO);
    dup2(discard, STDOUT_FILENO);
    const auto microseconds = static_cast<long>(std::strtod(argv[2], nullptr) * 1e6);
    const itimerval cap{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
    setitimer(ITIMER_REAL, &cap, nullptr);
    execv(argv[3], argv + 3);
    std::perror(argv[3]);
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
    std::perror("measure");
    return EXIT_FAILURE;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  std::printf("%.9f %ld\n", elapsed.count(), usage.ru_maxrss);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
