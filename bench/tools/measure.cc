// Runs a command and prints its wall time in seconds and its peak resident memory in KiB.
// Usage: measure INPUT COMMAND...
//
// The kernel counts a parent's memory at the fork into its child's peak, so the parent has to be
// far smaller than Python.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  if (argc < 3) {
    std::fputs("usage: measure INPUT COMMAND...\n", stderr);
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
    execv(argv[2], argv + 2);
    std::perror(argv[2]);
    _exit(EXIT_FAILURE);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
    std::perror("measure");
    return EXIT_FAILURE;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  std::printf("%.9f %ld\n", elapsed.count(), usage.ru_maxrss);
  return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
