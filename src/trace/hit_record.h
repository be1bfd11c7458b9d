// What passes between the two halves of a trace: the probes that a plan wants, and the records that
// the kernel writes when they are hit.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/cursor.h"
#include "probe/fetch.h"
#include "probe/site.h"
#include "probe/target.h"

namespace dverg::trace {

struct KernelProbe {
  const probe::Target* target = nullptr;
  // It serves all the sites at its address, so that their hits keep their order.
  probe::Site site{};
  // At most `kernel_limits::arguments` less one, which leaves room for a tag that tells the probes
  // of one event apart. They fit the kernel's limits on a line and on a record.
  std::vector<probe::Fetch> fetches{};
};

struct HitRecord {
  std::uint32_t probe = 0;  // an index into the plan's probes
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::uint64_t time = 0;  // nanoseconds
  // All that the kernel wrote, from `common_type` on: the offsets of strings count from there.
  Bytes record{};
  // Where the field of the first fetch is. The others follow it with no padding.
  std::uint32_t first_field = 0;
  // The address of the probed instruction in the process, or of the function for a return probe.
  std::uint64_t instruction = 0;
};

}  // namespace dverg::trace
