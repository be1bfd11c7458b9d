#include "capture/procfs.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <charconv>

#include "base/format.h"
#include "base/read_file.h"

namespace dverg::capture {
namespace {

// Also takes the separator.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view word = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

template <typename Number = std::uint64_t>
Number to_number(std::string_view text, int base = 10) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

// 55d0c0a00000-55d0c0a28000 r-xp 00002000 fd:01 1234    /usr/bin/a name
MemoryArea parse_area(std::string_view line) {
  MemoryArea area;
  area.begin = to_number(take_until(line, '-'), 16);
  area.end = to_number(take_until(line, ' '), 16);
  const std::string_view access = take_until(line, ' ');
  const auto flag = [&](char letter, std::uint32_t bit) {
    return access.find(letter) != std::string_view::npos ? bit : 0;
  };
  area.flags = flag('r', PF_R) | flag('w', PF_W) | flag('x', PF_X);
  area.offset = to_number(take_until(line, ' '), 16);
  const auto major_number = to_number<unsigned>(take_until(line, ':'), 16);
  area.device = makedev(major_number, to_number<unsigned>(take_until(line, ' '), 16));
  area.inode = to_number(take_until(line, ' '));
  area.name = line.substr(std::min(line.find_first_not_of(' '), line.size()));
  constexpr std::string_view newline = "\\012";
  for (std::size_t at = 0; (at = area.name.find(newline, at)) != std::string::npos;) {
    area.name.replace(at, newline.size(), "\n");
  }
  return area;
}

std::vector<std::int32_t> list_ids(const std::string& path) {
  const auto close = [](DIR* folder) { ::closedir(folder); };
  const std::unique_ptr<DIR, decltype(close)> folder(::opendir(path.c_str()));
  std::vector<std::int32_t> ids;
  while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr) {
    if (const auto id = to_number<std::int32_t>(entry->d_name)) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace

std::string proc_path(std::int32_t tid, std::string_view name) {
  return format("/proc/{}/{}", tid, name);
}

std::string read_proc_file(const std::string& path) {
  try {
    return read_file(path);
  } catch (const Error&) {
    return {};
  }
}

std::vector<std::int32_t> list_threads(std::int32_t pid) {
  return list_ids(proc_path(pid, "task"));
}

std::vector<std::int32_t> list_processes() { return list_ids("/proc"); }

std::vector<std::int32_t> list_family(std::int32_t pid) {
  std::vector<std::int32_t> family{pid};
  for (std::size_t index = 0; index < family.size(); ++index) {
    for (const std::int32_t tid : list_threads(family[index])) {
      const std::string children = read_proc_file(proc_path(tid, format("task/{}/children", tid)));
      for (std::string_view rest = children; !rest.empty();) {
        const auto child = to_number<std::int32_t>(take_until(rest, ' '));
        if (child != ::getpid()) family.push_back(child);
      }
    }
  }
  return family;
}

// 0-3,8,10-11
std::vector<int> online_processors() {
  const std::string list = read_file("/sys/devices/system/cpu/online");
  std::vector<int> cpus;
  for (std::string_view rest = list; !rest.empty();) {
    std::string_view range = take_until(rest, ',');
    const int first = to_number<int>(take_until(range, '-'));
    const int last = range.empty() ? first : to_number<int>(range);
    for (int cpu = first; cpu <= last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

std::string thread_name(std::int32_t tid) {
  std::string name = read_proc_file(proc_path(tid, "comm"));
  if (name.ends_with('\n')) name.pop_back();
  return name;
}

bool is_kernel_thread(std::int32_t tid) {
  constexpr std::uint64_t kernel_thread_flag = 0x0020'0000;  // PF_KTHREAD
  constexpr int words_before_flags = 7;                      // from the end of the name
  const std::string stat = read_proc_file(proc_path(tid, "stat"));
  std::string_view rest = std::string_view(stat).substr(std::min(stat.rfind(')'), stat.size()));
  for (int i = 0; i < words_before_flags; ++i) take_until(rest, ' ');
  return (to_number(rest) & kernel_thread_flag) != 0;
}

std::vector<MemoryArea> parse_maps(std::string_view text) {
  std::vector<MemoryArea> areas;
  while (!text.empty()) areas.push_back(parse_area(take_until(text, '\n')));
  return areas;
}

std::string_view ThreadStatus::field(std::string_view key) const {
  const std::string label = format("\n{}:\t", key);
  const std::size_t at = text_.find(label);
  if (at == std::string::npos) return {};
  std::string_view rest = std::string_view(text_).substr(at + label.size());
  return take_until(rest, '\n');
}

std::int64_t ThreadStatus::number(std::string_view key) const {
  return to_number<std::int64_t>(field(key));
}

std::int64_t ThreadStatus::last_number(std::string_view key) const {
  const std::string_view numbers = field(key);
  return to_number<std::int64_t>(numbers.substr(numbers.rfind('\t') + 1));
}

LiveMemory::LiveMemory(std::int32_t tid)
    : file_(::open(proc_path(tid, "mem").c_str(), O_RDONLY | O_CLOEXEC)) {}

std::size_t LiveMemory::read_some(std::uint64_t address, std::span<std::uint8_t> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t count =
        ::pread(file_.get(), &into[done], into.size() - done, static_cast<off_t>(address + done));
    if (count <= 0) break;
    done += count;
  }
  return done;
}

}  // namespace dverg::capture
