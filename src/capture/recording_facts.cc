#include "capture/recording_facts.h"

#include <sys/utsname.h>

#include "capture/running_kernel.h"

namespace dverg::capture {
namespace {

utsname this_system() {
  utsname system{};
  ::uname(&system);
  return system;
}

}  // namespace

RecordingFacts RecordingFacts::of_this_machine() {
  const utsname system = this_system();
  return {.host = system.nodename,
          .release = system.release,
          .machine = system.machine,
          .kernel_build_id = running_build_id()};
}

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
  if (!kernel_build_id.empty()) return kernel_build_id == running_build_id();
  const utsname system = this_system();
  return host == system.nodename && release == system.release && machine == system.machine;
}

}  // namespace dverg::capture
