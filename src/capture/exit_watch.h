#pragma once

#include <poll.h>
#include <sys/syscall.h>

#include <chrono>
#include <cstdint>

#include "base/descriptor.h"
#include "base/format.h"

namespace dverg::capture {

// Tells when a process has exited, be it a child or not. All methods may be called from any thread.
class ExitWatch {
 public:
  // Of no process.
  ExitWatch() = default;
  // Throws `Error` if there is no such process.
  explicit ExitWatch(std::int32_t pid)
      : descriptor_(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))) {
    if (!descriptor_) throw io_error(format("process {}", pid));
  }

  // Readable once it has.
  int descriptor() const { return descriptor_.get(); }
  bool has_exited() const { return wait({}); }
  // Whether it has, by the time that the wait is over or a signal comes.
  bool wait(std::chrono::milliseconds longest) const {
    pollfd watched{descriptor_.get(), POLLIN, 0};
    return ::poll(&watched, 1, static_cast<int>(longest.count())) > 0;
  }

 private:
  Descriptor descriptor_;
};

}  // namespace dverg::capture
