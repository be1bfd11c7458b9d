#include "capture/ring_buffer.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <ctime>

#include "base/format.h"
#include "capture/procfs.h"

namespace dverg::capture {
namespace {

std::string explain_denial(const perf_event_attr& attributes, std::int32_t tid) {
  const std::string setting = read_proc_file("/proc/sys/kernel/perf_event_paranoid");
  const long level = std::strtol(setting.c_str(), nullptr, 10);
  long needed = attributes.exclude_kernel != 0 ? 2 : 1;
  if (tid == -1) needed = attributes.type == PERF_TYPE_TRACEPOINT ? -1 : 0;
  if (level > needed && ::geteuid() != 0) {
    return format(
        "kernel.perf_event_paranoid is {}; run as root or with CAP_PERFMON, or run 'sudo sysctl "
        "kernel.perf_event_paranoid={}'",
        level, needed);
  }
  if (tid > 0 && ::access(proc_path(tid, "exe").c_str(), F_OK) != 0)
    return format("process {} is not yours; run as root or with CAP_PERFMON", tid);
  return "it needs CAP_PERFMON, and a container must allow the call perf_event_open";
}

}  // namespace

Descriptor open_perf_event(const perf_event_attr& attributes, std::int32_t tid, int cpu) {
  // The kernel writes to the attributes if it dislikes their size.
  perf_event_attr copy = attributes;
  return Descriptor(
      static_cast<int>(::syscall(SYS_perf_event_open, &copy, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

Error explain_refused_event(const perf_event_attr& attributes, std::int32_t tid, int number) {
  std::string cause = std::generic_category().message(number);
  if (number == EACCES || number == EPERM) cause = explain_denial(attributes, tid);
  if (number == ENOSYS) cause = "it was built without CONFIG_PERF_EVENTS";
  if (number == EMFILE) {
    cause =
        "each thread takes descriptors for each processor, and there are too few; raise "
        "'ulimit -Hn'";
  }
  return {ErrorCode::io, format("the kernel refuses a perf event: {}", cause)};
}

perf_event_attr dummy_event() {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.disabled = 1;
  attributes.exclude_kernel = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

RingBuffer::RingBuffer(int cpu, std::size_t bytes, bool is_urgent) {
  perf_event_attr attributes = dummy_event();
  attributes.watermark = 1;
  attributes.wakeup_watermark = is_urgent ? 1 : static_cast<std::uint32_t>(bytes / 4);
  owner_ = open_perf_event(attributes, 0, cpu);
  if (!owner_) throw explain_refused_event(attributes, 0, errno);
  const std::size_t size = static_cast<std::size_t>(::getpagesize()) + bytes;
  void* const start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, owner_.get(), 0);
  if (start != MAP_FAILED) page_ = {static_cast<perf_event_mmap_page*>(start), Unmap{size}};
}

void RingBuffer::Unmap::operator()(perf_event_mmap_page* start) const { ::munmap(start, size); }

bool RingBuffer::take(const std::function<void(Bytes record)>& visit) {
  const std::uint64_t head = std::atomic_ref(page_->data_head).load(std::memory_order_acquire);
  const std::uint64_t tail = page_->data_tail;
  if (head == tail) return false;
  const Bytes ring(reinterpret_cast<std::uint8_t*>(page_.get()) + page_->data_offset,
                   page_->data_size);
  for (std::uint64_t at = tail; at != head;) {
    const Bytes rest = ring.subspan(at % ring.size());
    const std::size_t size = load<perf_event_header>(rest.data()).size;
    if (size > rest.size()) {
      joined_.assign(rest.begin(), rest.end());
      joined_.insert(joined_.end(), ring.data(), ring.data() + (size - rest.size()));
    }
    visit(size > rest.size() ? Bytes(joined_) : rest.first(size));
    at += size;
  }
  std::atomic_ref(page_->data_tail).store(head);
  constexpr std::uint64_t largest_record = 0xffff;
  was_full_ = std::atomic_ref(page_->data_head).load() - tail + largest_record > ring.size();
  return true;
}

}  // namespace dverg::capture
