#include "capture/running_process.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/format.h"
#include "base/pages.h"
#include "base/regular_file.h"
#include "capture/jit_map.h"
#include "capture/procfs.h"

namespace dverg::capture {

std::int32_t living_thread(std::int32_t pid) {
  if (!ThreadStatus(pid).has_ended()) return pid;
  for (const std::int32_t tid : list_threads(pid)) {
    if (!ThreadStatus(tid).has_ended()) return tid;
  }
  return pid;
}

void check_process(std::int32_t pid) {
  const ThreadStatus status(pid);
  if (!status.exists())
    throw Error(ErrorCode::invalid_argument, format("there is no process {}", pid));
  if (const std::int64_t process = status.number("Tgid"); process != pid)
    throw Error(ErrorCode::invalid_argument, format("{} is a thread of process {}", pid, process));
}

// A file's real path comes first, because its debug files are looked for beside it.
std::vector<std::string> paths_to(const MemoryArea& area, std::int32_t tid) {
  const auto is_mapped_file = [&](const std::string& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 && status.st_ino == area.inode &&
           status.st_dev == area.device;
  };
  if (is_mapped_file(area.name)) return {area.name};
  std::vector<std::string> paths;
  const auto add_if_readable = [&](std::string path) {
    if (::access(path.c_str(), R_OK) == 0) paths.push_back(std::move(path));
  };
  if (!area.is_deleted()) add_if_readable(proc_path(tid, "root") + area.name);
  // This takes privileges, unlike the program's own link.
  add_if_readable(proc_path(tid, format("map_files/{:x}-{:x}", area.begin, area.end)));
  const std::string program = proc_path(tid, "exe");
  std::string target(area.name.size() + 1, '\0');
  target.resize(std::max<ssize_t>(0, ::readlink(program.c_str(), target.data(), target.size())));
  if (target == area.name) add_if_readable(program);
  return paths;
}

// The process wrote its perf map under its own root, and with the pid that it knows itself by.
std::shared_ptr<const module::Image> generated_code(std::int32_t pid) {
  const std::string name = format("/tmp/perf-{}.map", ThreadStatus(pid).last_number("NSpid"));
  auto open = [path = proc_path(pid, "root") + name]() -> module::Image::Contents {
    if (::access(path.c_str(), F_OK) != 0) return {};
    return {.symbols = read_jit_map(as_text(RegularFile(path).copy().bytes()))};
  };
  return std::make_shared<const module::Image>(module::Image::Kind::anonymous, "[anon]", "",
                                               std::move(open));
}

std::shared_ptr<const module::AddressSpace> map_running_process(std::int32_t pid,
                                                                module::ImageCache& images) {
  const std::int32_t tid = living_thread(pid);
  const std::vector<MemoryArea> areas = parse_maps(read_proc_file(proc_path(tid, "maps")));
  const auto paths = [&](const MemoryArea& area) { return paths_to(area, tid); };
  return map_process({areas, std::make_shared<const LiveMemory>(tid),
                      images.add(generated_code(pid)), paths},
                     images)
      .code;
}

std::vector<std::string> files_of_process(std::int32_t pid) {
  const std::int32_t tid = living_thread(pid);
  std::error_code failure;
  const std::string program = std::filesystem::read_symlink(proc_path(tid, "exe"), failure);
  if (failure == std::errc::permission_denied) {
    throw Error(ErrorCode::io,
                format("process {} is not yours; run as root or with CAP_SYS_PTRACE", pid));
  }
  std::vector<std::string> files;
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  for (const MemoryArea& area : parse_maps(read_proc_file(proc_path(tid, "maps")))) {
    if (!area.is_file() || (area.flags.value_or(0) & PF_X) == 0 ||
        !seen.emplace(area.device, area.inode).second) {
      continue;
    }
    const std::vector<std::string> paths = paths_to(area, tid);
    if (!paths.empty())
      files.insert(area.name == program ? files.begin() : files.end(), paths.front());
  }
  return files;
}

}  // namespace dverg::capture
