// Asks an addr2line for the addresses on stdin one at a time, as perf does: it sends an address
// and a comma, and reads up to the comma's answer before it sends the next.
// Usage: ask_like_perf ADDR2LINE -afi -e FILE

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

class LineReader {
 public:
  explicit LineReader(std::FILE* stream) : stream_(stream) {}
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader() { std::free(buffer_); }

  // Includes the newline, so only the end of the stream gives an empty result.
  std::string_view next() {
    const ssize_t length = getline(&buffer_, &capacity_, stream_);
    return length < 0 ? std::string_view() : std::string_view(buffer_, buffer_ + length);
  }

 private:
  std::FILE* stream_;
  char* buffer_ = nullptr;
  std::size_t capacity_ = 0;
};

bool is_zero_address(std::string_view line) {
  return line.starts_with("0x0") && line.find_first_not_of('0', 2) == line.size() - 1;
}

// Reads through the comma's answer: address zero, an unknown name and an unknown place. LLVM
// leaves out the address, so there the answer is the first unknown place after the first frame.
bool skip_answer(LineReader& answers) {
  for (int frame_lines = -1;; ++frame_lines) {
    const std::string_view line = answers.next();
    if (line.empty()) return false;
    if (is_zero_address(line)) return !answers.next().empty() && !answers.next().empty();
    if (frame_lines >= 2 && line == "??:0\n") return true;
  }
}

}  // namespace

int main(int argc, char** argv) {
  int requests[2];
  int replies[2];
  if (argc < 2 || pipe2(requests, O_CLOEXEC) != 0 || pipe2(replies, O_CLOEXEC) != 0) {
    std::fputs("usage: ask_like_perf ADDR2LINE -afi -e FILE\n", stderr);
    return EXIT_FAILURE;
  }
  const pid_t child = fork();
  if (child == 0) {
    dup2(requests[0], STDIN_FILENO);
    dup2(replies[1], STDOUT_FILENO);
    execv(argv[1], argv + 1);
    std::perror(argv[1]);
    _exit(EXIT_FAILURE);
  }
  close(requests[0]);
  close(replies[1]);

  LineReader answers(fdopen(replies[0], "r"));
  for (char address[32]; std::fgets(address, sizeof address, stdin);) {
    char request[32];
    const int length =
        std::snprintf(request, sizeof request, "%016llx\n,\n", std::strtoull(address, nullptr, 16));
    if (write(requests[1], request, static_cast<std::size_t>(length)) != length ||
        !skip_answer(answers)) {
      std::fputs("ask_like_perf: the helper stopped answering\n", stderr);
      return EXIT_FAILURE;
    }
  }
  close(requests[1]);
  if (!answers.next().empty()) {
    std::fputs("ask_like_perf: the dialogue went out of step\n", stderr);
    return EXIT_FAILURE;
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
