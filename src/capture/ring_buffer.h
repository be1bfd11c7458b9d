// Opening a perf event, and the ring buffer into which the kernel writes one processor's records.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/bytes.h"
#include "base/descriptor.h"

namespace dverg::capture {

// On failure the result is empty, and `errno` says why. `tid` 0 is this thread; -1, for either,
// means all.
Descriptor open_perf_event(const perf_event_attr& attributes, std::int32_t tid, int cpu);
// What to tell the user of that failure: the privilege or setting that is needed.
Error explain_refused_event(const perf_event_attr& attributes, std::int32_t tid, int number);
// A disabled event that counts nothing and needs no privilege, on the clock that all events use.
perf_event_attr dummy_event();

// It belongs to an event of this process, so it outlives every thread that writes to it.
class RingBuffer {
 public:
  // `bytes` is a power of two. `poll` wakes when it is a quarter full, or if it is urgent at every
  // record. Throws `Error`.
  RingBuffer(int cpu, std::size_t bytes, bool is_urgent);

  // False if so much memory may not be locked. It is then of no use.
  bool has_memory() const { return page_ != nullptr; }
  int descriptor() const { return owner_.get(); }
  // Visits each record that was written since the last call, where it lies. False if none was.
  bool take(const std::function<void(Bytes record)>& visit);
  // Whether a record may have found no room before the last `take` that gave any.
  bool was_full() const { return was_full_; }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(perf_event_mmap_page* start) const;
  };

  Descriptor owner_;
  std::unique_ptr<perf_event_mmap_page, Unmap> page_{nullptr, Unmap{0}};
  std::vector<std::uint8_t> joined_;  // a record that runs over the end of the ring
  bool was_full_ = false;
};

}  // namespace dverg::capture
