#include "capture/recording_facts.h"

#include <sys/utsname.h>

#include "base/format.h"
#include "base/read_file.h"
#include "elf/notes.h"

namespace dverg::capture {
namespace {

utsname this_system() {
  utsname system{};
  ::uname(&system);
  return system;
}

bool is_running_kernel_id(std::string_view id) {
  try {
    const std::string notes = read_file("/sys/kernel/notes");
    return to_hex(elf::build_id_in_notes(as_bytes(notes))) == id;
  } catch (const Error&) {
    return false;  // a container may hide it
  }
}

}  // namespace

std::string RecordingFacts::build_id_of(std::string_view path) const {
  const auto found = build_ids.find(path);
  return found == build_ids.end() ? "" : found->second;
}

bool RecordingFacts::is_from_another_host() const {
  return !host.empty() && host != this_system().nodename;
}

bool RecordingFacts::is_newer_than_boot() const {
  timespec uptime{};
  ::clock_gettime(CLOCK_BOOTTIME, &uptime);
  return finished > std::chrono::system_clock::now().time_since_epoch() - time_of(uptime);
}

bool RecordingFacts::is_from_running_kernel() const {
  if (!kernel_build_id.empty()) return is_running_kernel_id(kernel_build_id);
  const utsname system = this_system();
  return host == system.nodename && release == system.release && machine == system.machine;
}

}  // namespace dverg::capture
