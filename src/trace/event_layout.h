// Each event of tracefs costs descriptors for every thread and processor, and a wait of tens of
// milliseconds when it is closed. So probes share events. The probes of one event must have the
// same fields: a tag that tells them apart, and then slots, which each probe fills or pads.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "trace/hit_record.h"

namespace dverg::trace {

class EventLayout {
 public:
  // Adds the slots that the probe lacks. False, with no change, if that would make every record of
  // the event large, or pass a limit of the kernel. The first probe is always taken.
  bool take(std::span<const probe::Fetch> fetches);

  // These are for when all probes have been taken.
  // " tag=\7:u32 a0=%di:x64 a1=\0:u8"
  std::string arguments(std::uint32_t tag, std::span<const probe::Fetch> fetches) const;

  struct Field {
    std::uint32_t offset = 0;  // from the end of the tag
    std::uint32_t size = 0;
  };
  // Where a record has the probe's values, in the order of the fetches. Neighbours are joined.
  std::vector<Field> fields(std::span<const probe::Fetch> fetches) const;

 private:
  // For each fetch. One that has none gets a number past the end.
  std::vector<std::size_t> slots_of(std::span<const probe::Fetch> fetches) const;

  std::vector<probe::Fetch> slots_;  // each as the fetch that pads it
  std::size_t longest_text_ = 0;     // of one probe's own fetches
  bool is_empty_ = true;
};

}  // namespace dverg::trace
