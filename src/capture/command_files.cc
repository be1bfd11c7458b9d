#include "capture/command_files.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>

#include "base/descriptor.h"
#include "base/format.h"
#include "base/read_file.h"
#include "elf/file.h"
#include "elf/segments.h"

namespace dverg::capture {
namespace {

// Empty if it cannot be run.
std::string output_of(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) throw io_error(words[0]);
  const Descriptor reading(ends[0]);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t pid = -1;
  const int failure =
      ::posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
  if (failure != 0) return {};
  std::string output = read_file(format("/proc/self/fd/{}", reading.get()));
  TEMP_FAILURE_RETRY(::waitpid(pid, nullptr, 0));
  return output;
}

}  // namespace

std::string executable_of(const std::string& program) {
  const Pages pages = Pages::of_file(program);
  constexpr std::size_t longest_first_line = 256;
  std::string_view line = as_text(pages.bytes()).substr(0, longest_first_line);
  if (!line.starts_with("#!")) return program;
  line.remove_prefix(std::min(line.find_first_not_of(" \t", 2), line.size()));
  return std::string(line.substr(0, line.find_first_of(" \t\n")));
}

std::vector<std::string> libraries_of(const std::string& executable) {
  const elf::File file(executable);
  const elf::Segment* loader = find_segment(file, PT_INTERP);
  if (loader == nullptr) return {};
  // $ORIGIN is the folder of the real file, not that of a link to it.
  const std::string listing =
      output_of({std::string(Cursor(file.whole(), loader->offset, loader->file_size).string()),
                 "--list", std::filesystem::canonical(executable)});

  // "\tlibc.so.6 => /lib/libc.so.6 (0x7f01)", or the path alone.
  std::vector<std::string> libraries;
  for (std::string_view rest = listing; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const std::size_t end = line.rfind(" (0x");
    if (end == std::string_view::npos) continue;
    const std::size_t arrow = line.find(" => ");
    line = line.substr(0, end).substr(arrow < end ? arrow + 4 : 1);
    if (std::string path(line); ::access(path.c_str(), R_OK) == 0)
      libraries.push_back(std::move(path));
  }
  return libraries;
}

}  // namespace dverg::capture
