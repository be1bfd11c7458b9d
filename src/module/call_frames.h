// A module's call frame information: .eh_frame of the binary, then .debug_frame of the binary or
// its debug file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/lazy.h"
#include "dwarf/frame_section.h"
#include "dwarf/frame_table.h"

namespace dverg::module {

class Module;

// All methods may be called from any thread.
class CallFrames {
 public:
  explicit CallFrames(const Module& module);

  // The entry that covers the address. Damage is a warning of the module, and costs only the
  // damaged entry. Allocates only when it first needs an index.
  std::optional<dwarf::FrameEntry> find(std::uint64_t address) const;

  // Those of .eh_frame by rising address, then those of .debug_frame.
  std::size_t size() const;
  std::optional<dwarf::FrameEntry> entry(std::size_t index) const;

 private:
  using Table = std::unique_ptr<const dwarf::FrameTable>;
  struct DebugFrame {
    std::unique_ptr<elf::CodeMap> code;
    Table table;
  };

  void open_sections();
  void open_segment();
  void add_table(const dwarf::FrameSection& section, const Region* header,
                 std::uint64_t header_address);
  // Null if there is none.
  const dwarf::FrameTable* debug_frame() const;

  const Module* module_;
  // Only where there are no section headers.
  std::optional<Region> loaded_header_;
  std::optional<Region> loaded_section_;
  std::vector<Table> eh_frames_;
  Lazy<DebugFrame> debug_frame_;
};

}  // namespace dverg::module
