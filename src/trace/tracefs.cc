#include "trace/tracefs.h"

#include <fcntl.h>
#include <mntent.h>

#include <array>
#include <charconv>
#include <chrono>
#include <memory>
#include <sstream>

#include "base/format.h"
#include "base/read_file.h"
#include "capture/procfs.h"

namespace dverg::trace {
namespace {

constexpr std::string_view group_prefix = "dverg_";

std::string find_mount() {
  const auto close = [](FILE* file) { ::endmntent(file); };
  const std::unique_ptr<FILE, decltype(close)> mounts(::setmntent("/proc/self/mounts", "re"));
  std::string in_debugfs;  // it is mounted there on first use
  mntent entry{};
  std::array<char, 8192> room{};
  while (mounts && ::getmntent_r(mounts.get(), &entry, room.data(), room.size()) != nullptr) {
    const std::string_view type = entry.mnt_type;
    if (type == "tracefs") return entry.mnt_dir;
    if (type == "debugfs") in_debugfs = format("{}/tracing", entry.mnt_dir);
  }
  if (!in_debugfs.empty()) return in_debugfs;
  throw Error(ErrorCode::missing_file,
              "tracing needs root and tracefs, which is not mounted; run 'sudo mount -t tracefs "
              "tracefs /sys/kernel/tracing'");
}

Error explain(const std::string& path, int number) {
  if (number != EACCES && number != EPERM && number != EROFS) return io_error(path, number);
  const bool is_locked_down = number == EPERM && ::geteuid() == 0;
  return {ErrorCode::io,
          is_locked_down ? "the kernel forbids probes even to root; is it in lockdown?"
                         : "tracing needs root, or CAP_PERFMON and the right to write to this "
                           "file; try sudo ('dverg probe' needs no privilege)",
          {.file = path}};
}

struct flock lock_of(short type, std::uint64_t byte) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(byte);
  lock.l_len = 1;
  return lock;
}

// Of "dverg_PID_START".
std::optional<std::uint64_t> start_of(std::string_view group) {
  if (!group.starts_with(group_prefix)) return std::nullopt;
  group.remove_prefix(group_prefix.size());
  const char* const end = group.data() + group.size();
  std::uint64_t number = 0;
  const auto pid = std::from_chars(std::to_address(group.begin()), end, number);
  if (pid.ec != std::errc{} || pid.ptr == end || *pid.ptr != '_') return std::nullopt;
  const auto start = std::from_chars(pid.ptr + 1, end, number);
  return start.ec == std::errc{} && start.ptr == end ? std::optional(number) : std::nullopt;
}

}  // namespace

Tracefs::Tracefs() : root_(find_mount()) {
  for (const ProbeKind kind : {ProbeKind::uprobe, ProbeKind::kprobe}) {
    const std::string path = path_of(kind);
    if (::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0 && errno != ENOENT)
      throw explain(path, errno);
  }
  const std::string locked = root_ + "/README";
  lock_ = Descriptor(::open(locked.c_str(), O_RDONLY | O_CLOEXEC));
  const auto start =
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  struct flock lock = lock_of(F_RDLCK, start);
  if (!lock_ || ::fcntl(lock_.get(), F_OFD_SETLK, &lock) != 0) throw explain(locked, errno);
  group_ = format("{}{}_{}", group_prefix, ::getpid(), start);
  sweep(ProbeKind::uprobe);
  sweep(ProbeKind::kprobe);
}

Tracefs::~Tracefs() {
  for (const auto& [kind, event] : events_) append(kind, format("-:{}/{}", group_, event));
}

std::string Tracefs::path_of(ProbeKind kind) const {
  return root_ + (kind == ProbeKind::kprobe ? "/kprobe_events" : "/uprobe_events");
}

// O_TRUNC would remove everybody's probes.
int Tracefs::append(ProbeKind kind, const std::string& line) const {
  const Descriptor file(::open(path_of(kind).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  const std::string text = line + '\n';
  return !file || TEMP_FAILURE_RETRY(::write(file.get(), text.data(), text.size())) < 0 ? errno : 0;
}

bool Tracefs::is_locked(std::uint64_t byte) const {
  struct flock lock = lock_of(F_WRLCK, byte);
  return ::fcntl(lock_.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

// p:GROUP/EVENT PLACE ARGUMENTS
void Tracefs::sweep(ProbeKind kind) const {
  std::set<std::string> names;
  std::istringstream lines(capture::read_proc_file(path_of(kind)));
  for (std::string line; std::getline(lines, line);) {
    const std::string head = line.substr(0, line.find(' '));
    names.insert(head.substr(head.find(':') + 1));
  }
  for (const std::string& name : names) {
    const std::optional<std::uint64_t> start = start_of(name.substr(0, name.find('/')));
    if (start && !is_locked(*start)) append(kind, "-:" + name);
  }
}

std::string Tracefs::new_event_name() { return format("{}_{}", group_, event_count_++); }

// [  12.3] trace_kprobe: error: Probe point is not an instruction boundary
//   Command: p:GROUP/EVENT ...
std::string Tracefs::reason_for(const std::string& line, int number) const {
  constexpr std::string_view label = "error: ";
  constexpr std::size_t longest_logged = 200;  // old kernels cut the command
  const std::string log = capture::read_proc_file(root_ + "/error_log");
  const std::size_t end = log.rfind("\n  Command: " + line.substr(0, longest_logged));
  const std::size_t begin = end == std::string::npos ? end : log.rfind(label, end);
  std::string cause = std::generic_category().message(number);
  if (begin == std::string::npos) return cause;
  return format("{} ({})", log.substr(begin + label.size(), end - begin - label.size()), cause);
}

std::optional<std::string> Tracefs::add(ProbeKind kind, std::string_view head,
                                        const std::string& event, std::string_view body) {
  const std::string line = format("{}:{}/{} {}", head, group_, event, body);
  const int number = append(kind, line);
  if (number == 0) {
    events_.emplace(kind, event);
    return std::nullopt;
  }
  const std::string path = path_of(kind);
  if (Descriptor(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)))
    return reason_for(line, number);
  if (number != ENOENT && ::access(path.c_str(), F_OK) == 0) throw explain(path, number);
  throw Error(ErrorCode::unsupported, format("the kernel was built without CONFIG_{}PROBE_EVENTS",
                                             kind == ProbeKind::kprobe ? 'K' : 'U'));
}

void Tracefs::remove(ProbeKind kind, const std::string& event) {
  if (append(kind, format("-:{}/{}", group_, event)) == 0) events_.erase({kind, event});
}

std::uint64_t Tracefs::id_of(const std::string& event) const {
  return std::stoull(read_file(format("{}/events/{}/{}/id", root_, group_, event)));
}

// EVENT HITS MISSES
std::uint64_t Tracefs::missed_kprobe_hits() const {
  std::istringstream words(capture::read_proc_file(root_ + "/kprobe_profile"));
  std::string event;
  std::uint64_t all = 0;
  for (std::uint64_t hits = 0, misses = 0; words >> event >> hits >> misses;) {
    if (events_.contains({ProbeKind::kprobe, event})) all += misses;
  }
  return all;
}

}  // namespace dverg::trace
