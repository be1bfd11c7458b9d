// Finds the frame entries of one section by address.
//
// The header's list is only a hint. An entry that it leads to is taken if it covers the address.
// That none does is believed only if the nearby rows agree with their entries, and the list is
// sorted and complete, which is checked once. In any other case the section is indexed.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/arena.h"
#include "base/lazy.h"
#include "base/range_index.h"
#include "base/warnings.h"
#include "dwarf/frame_header.h"
#include "dwarf/frame_section.h"
#include "elf/code_map.h"

namespace dverg::dwarf {

// All methods may be called from any thread. Damage becomes a warning.
class FrameTable {
 public:
  // What the module lends it.
  struct Services {
    const elf::CodeMap& code;
    Arena& arena;
    Warnings& warnings;
  };

  FrameTable(const FrameSection& section, std::optional<FrameHeader> header, Services services);

  std::optional<FrameEntry> find(std::uint64_t address) const;

  // By rising address, without those that are damaged, empty or of discarded functions.
  std::size_t size() const { return index().ranges().size(); }
  FrameEntry operator[](std::size_t number) const {
    return section_.entry_at(index().ranges()[number].value);
  }

  bool is_indexed() const { return index_.is_built(); }

 private:
  bool is_live(const FrameEntry& entry) const;
  // Throws `Error` if the row and its entry disagree.
  FrameEntry listed_entry(std::size_t row) const;
  // False if the header cannot tell.
  bool find_by_header(std::uint64_t address, std::optional<FrameEntry>& found) const;
  bool lists_every_entry() const;
  const RangeIndex& index() const;
  std::vector<RangeIndex::Range> read_ranges() const;

  FrameSection section_;
  std::optional<FrameHeader> header_;
  Services services_;
  Lazy<bool> header_is_complete_;
  Lazy<RangeIndex> index_;
};

}  // namespace dverg::dwarf
