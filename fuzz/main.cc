// libFuzzer's entry points. `--target=NAME` picks the target; without it, they are listed.
#include <fcntl.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "fuzz/fuzz.h"

namespace dverg::fuzz {
namespace {

Target running;

bool is_in_current_folder(const char* path) {
  static const std::filesystem::path folder = std::filesystem::current_path();
  return (folder / path).lexically_normal().native().starts_with(folder.native() + '/');
}

}  // namespace

void see(std::string_view text) {
  static std::string copy;
  copy = text;
  if (!text.empty()) ++answers;
}

void fault(std::string_view what) {
  std::cerr << "fault: " << what << '\n';
  std::abort();
}

std::string scratch_path(std::string_view suffix) {
  return std::filesystem::absolute(running.name).string().append(".input").append(suffix);
}

std::string write_scratch(Bytes bytes, std::string_view suffix) {
  std::string path = scratch_path(suffix);
  // Some file systems flush a file that is written over.
  std::filesystem::remove(path);
  if (!(std::ofstream(path, std::ios::binary) << as_text(bytes) << std::flush))
    fault("cannot write " + path);
  return path;
}

}  // namespace dverg::fuzz

using namespace dverg::fuzz;

// Inputs name other files. The linker sends the library's calls of `open` here, so that those
// outside the current folder are missing.
// NOLINTBEGIN(readability-identifier-naming,modernize-avoid-variadic-functions,misc-use-internal-linkage)
extern "C" int __real_open(const char* path, int flags, ...);
extern "C" int __wrap_open(const char* path, int flags, ...) {
  if ((flags & O_ACCMODE) != O_RDONLY) fault("a reader opens a file for writing");
  if (is_in_current_folder(path)) return __real_open(path, flags);
  errno = ENOENT;
  return -1;
}
// NOLINTEND(readability-identifier-naming,modernize-avoid-variadic-functions,misc-use-internal-linkage)

// NOLINTNEXTLINE(readability-non-const-parameter)
int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::string_view first = *count > 1 ? (*arguments)[1] : "";
  for (const Target& target : targets()) {
    if (first == std::string("--target=").append(target.name)) running = target;
    if (first.empty()) std::cout << target.name << ' ' << target.steps.size() << '\n';
  }
  if (!running.steps.empty()) return 0;
  if (!first.empty()) std::cerr << "The first argument must be --target=NAME.\n";
  std::exit(first.empty() ? 0 : 2);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  answers = 0;
  if (size != 0)
    attempt([&] { running.steps[*data % running.steps.size()]({data + 1, size - 1}); });
  return 0;
}
