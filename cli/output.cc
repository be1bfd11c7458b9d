#include "output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "base/parallel.h"
#include "mishaps.h"

namespace dverg::cli {
namespace {

constinit std::atomic<const char*> unfinished_file = nullptr;

void remove_unfinished_file_and_die(int signal_number) {
  remove_unfinished_file();
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void remove_on_signal(const std::string& path) {
  unfinished_file = path.c_str();
  for (const int signal_number : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    // What the caller chose to ignore, as nohup does, stays ignored, and what is handled stays so.
    struct sigaction current{};
    ::sigaction(signal_number, nullptr, &current);
    if (current.sa_handler == SIG_DFL) std::signal(signal_number, remove_unfinished_file_and_die);
  }
}

OutputFile open_output(const std::string& path) {
  if (path.empty() || path == "-") return {Descriptor(STDOUT_FILENO), "standard output"};
  return OutputFile(path);
}

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Output::Output(const std::string& path, unsigned threads)
    : file_(open_output(path)), texts_(thread_count(threads)) {
  if (!file_.temporary_path().empty()) remove_on_signal(file_.temporary_path());
}

Output::Output(Descriptor descriptor, std::string name)
    : file_(std::move(descriptor), std::move(name)), texts_(1) {}

Output::~Output() { unfinished_file = nullptr; }

bool Output::is_terminal() const { return ::isatty(file_.descriptor()) != 0; }

Palette Output::palette() const {
  if (!environment("NO_COLOR").empty() || environment("TERM") == "dumb" || !is_terminal()) {
    return {};
  }
  return {.name = "\x1b[1m", .path = "\x1b[36m", .faint = "\x1b[2m", .plain = "\x1b[0m"};
}

void Output::write(std::string_view bytes) {
  check_inputs_are_whole();
  constexpr std::size_t bulk_size = 32 << 10;
  if (bytes.size() >= bulk_size && !std::exchange(pipe_enlarged_, true)) {
    enlarge_pipe(file_.descriptor());
  }
  file_.write(bytes);
}

void Output::write_items(std::size_t count, const Format& format_item,
                         std::size_t items_per_write) {
  const auto format_chunk = [&](std::size_t chunk, unsigned worker) {
    Text& text = texts_[worker];
    text.clear();
    const std::size_t end = std::min(count, (chunk + 1) * items_per_write);
    for (std::size_t item = chunk * items_per_write; item < end; ++item) format_item(text, item);
  };
  const auto write_chunk = [&](std::size_t, unsigned worker) { write(texts_[worker]); };
  // With std::ref, std::function allocates nothing; this runs for each question of a dialogue.
  parallel_in_order((count + items_per_write - 1) / items_per_write,
                    static_cast<unsigned>(texts_.size()), std::ref(format_chunk),
                    std::ref(write_chunk));
}

void Output::finish() {
  check_inputs_are_whole();
  file_.commit();
}

void check_writable(const std::string& path) {
  if (path.empty() || path == "-") return;
  // Whoever reads a pipe would take its closing for the end.
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) {
    const OutputFile trial(path);
  } else if (::access(path.c_str(), W_OK) != 0) {
    throw io_error(path);
  }
}

void remove_unfinished_file() {
  if (const char* const path = unfinished_file) ::unlink(path);
}

void enlarge_pipe(int descriptor) {
  constexpr int largest_without_privilege = 1 << 20;
  ::fcntl(descriptor, F_SETPIPE_SZ, largest_without_privilege);
}

}  // namespace dverg::cli
