// A module's call frame information: .eh_frame of the binary, then .debug_frame of the binary or
// its debug file.
#pragma once

#include <cstdint>
#include <optional>

#include "dwarf/frame_section.h"

namespace dverg::module {

class Module;

// All methods may be called from any thread.
class CallFrames {
 public:
  explicit CallFrames(const Module& module);

  // The entry that covers the address. Damage is a warning of the module, and costs only the
  // damaged entry. Allocates only when it first needs an index.
  std::optional<dwarf::FrameEntry> find(std::uint64_t address) const;
};

}  // namespace dverg::module
