#pragma once

#include <linux/perf_event.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>

namespace dverg::capture {

// Whether it is one of these PERF_COUNT_SW_ events.
inline bool is_software(const perf_event_attr& event,
                        std::initializer_list<std::uint64_t> configs) {
  return event.type == PERF_TYPE_SOFTWARE && std::ranges::count(configs, event.config) != 0;
}

}  // namespace dverg::capture
