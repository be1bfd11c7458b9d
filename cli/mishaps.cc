#include "mishaps.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "base/descriptor.h"
#include "command.h"
#include "output.h"
#include "stop_on_signal.h"
#include "words.h"

namespace dverg::cli {
namespace {

constexpr std::string_view loss = "it was cut short, or became unreadable, while it was in use";

// The first thread to fault names the file. A handler may allocate nothing.
constinit std::atomic<bool> is_naming = false;
constinit std::atomic<bool> is_lost = false;
constinit std::array<char, std::size_t{2} * PATH_MAX> line_of_maps{};
constinit std::string_view lost_file;

// BEGIN-END PERMISSIONS OFFSET DEVICE INODE PATH
std::string_view file_mapped_at(std::uintptr_t address) {
  const Descriptor maps(::open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  std::array<char, 1024> bytes{};
  std::size_t size = 0;
  for (ssize_t count = 0; (count = ::read(maps.get(), bytes.data(), bytes.size())) > 0;) {
    for (const char byte : std::string_view(bytes.data(), count)) {
      if (byte != '\n') {
        if (size < line_of_maps.size())
          line_of_maps[size++] = byte >= ' ' && byte <= '~' ? byte : '?';
        continue;
      }
      std::string_view line(line_of_maps.data(), std::exchange(size, 0));
      take_word(line, [](char c) { return c == '-'; });
      if (address < parse_hex(take_word(line)))
        return line.substr(std::min(line.find('/'), line.size()));
    }
  }
  return {};
}

void handle_bus_error(int number, siginfo_t* cause, void* /*context*/) {
  if (cause->si_code != BUS_ADRERR) {
    std::signal(number, SIG_DFL);
    std::raise(number);
    return;
  }
  const auto address = reinterpret_cast<std::uintptr_t>(cause->si_addr);
  const bool is_first = !is_naming.exchange(true);
  if (is_first) {
    lost_file = file_mapped_at(address);
    if (lost_file.empty()) lost_file = "an input file";
    is_lost = true;
  }
  // Leaving from here would leave probes in the kernel, and a command running.
  const std::size_t page_size = ::getauxval(AT_PAGESZ);
  void* const page = static_cast<char*>(cause->si_addr) - (address % page_size);
  while (!is_lost) ::poll(nullptr, 0, 1);
  if (StopOnSignal::stop_now() &&
      ::mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page) {
    return;
  }
  static constinit std::atomic<bool> is_leaving = false;
  while (is_leaving.exchange(true)) ::pause();
  for (const std::string_view part :
       std::array<std::string_view, 5>{"dverg: ", lost_file, ": ", loss, "\n"}) {
    std::ignore = ::write(STDERR_FILENO, part.data(), part.size());
  }
  remove_unfinished_file();
  ::_exit(static_cast<int>(ExitCode::failure));
}

// The next file to be opened would take the stream's number, and get its messages. Each is held
// by a descriptor that fails as a closed one does.
void hold_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) std::ignore = ::open("/", O_PATH | O_CLOEXEC);
  }
}

}  // namespace

void prepare_for_mishaps() {
  hold_closed_streams();
  struct sigaction action{};
  action.sa_sigaction = handle_bus_error;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, nullptr);
  // The write then fails, and is reported. Ignoring the signal would pass on to commands.
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
}

void check_inputs_are_whole() {
  if (is_lost) throw Error(ErrorCode::io, loss, {.file = std::string(lost_file)});
}

}  // namespace dverg::cli
