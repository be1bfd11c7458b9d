// The DWARF of one file: a binary or its debug file, an alt file, or a split file. Units are
// opened one by one, when first asked for, so that a single look-up touches a single unit.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/hash_map.h"
#include "base/lazy.h"
#include "dwarf/abbreviations.h"
#include "dwarf/context.h"
#include "dwarf/package_index.h"
#include "dwarf/sections.h"
#include "dwarf/unit_header.h"

namespace dverg::dwarf {

class Overlap;

// A unit's place in its file, and the unit once it is opened.
class UnitSlot {
 public:
  UnitSlot(const File& file, const UnitHeader& header);
  ~UnitSlot();

  const UnitHeader& header() const { return header_; }
  // Throws `Error` if the unit's abbreviations or root are damaged.
  const Unit& open() const;
  // The same, but damage leaves a warning and gives null.
  const Unit* try_open() const;

 private:
  const File* file_;
  UnitHeader header_;
  Lazy<std::unique_ptr<Unit>> unit_;
};

class File {
 public:
  File(const Sections& sections, const Context& context);
  ~File();

  const Sections& sections() const { return sections_; }
  const Context& context() const { return *context_; }
  const PackageIndex& package_index() const { return package_index_; }
  Overlap& overlap() const { return *overlap_; }

  // Those of .debug_info, then those of .debug_types. A damaged header leaves a warning.
  std::span<const UnitSlot* const> units() const;
  // These take offsets in .debug_info, and throw `Error` if no unit is there.
  const UnitSlot& unit_starting_at(std::uint64_t offset) const;
  const UnitSlot& unit_holding(std::uint64_t offset) const;
  // These give null if there is no such unit.
  const Unit* type_unit(std::uint64_t signature) const;
  const Unit* split_unit(std::uint64_t id) const;

  const AbbreviationTable& abbreviations(std::uint64_t offset, Encoding encoding) const;

  // Beside its sections, and what is in the arena.
  std::size_t memory_use() const;

 private:
  // Headers are chained by their lengths, so they are listed from the start, as far as needed.
  struct Listing {
    std::vector<const UnitSlot*> slots;
    std::uint64_t next = 0;
  };

  const UnitSlot& slot_for(const UnitHeader& header) const;
  void list_past(SectionId section, std::uint64_t offset, Listing& listing) const;

  Sections sections_;
  const Context* context_;
  PackageIndex package_index_;
  std::unique_ptr<Overlap> overlap_;

  mutable std::mutex mutex_;  // guards the two maps
  mutable std::map<std::pair<SectionId, std::uint64_t>, UnitSlot> slots_;
  mutable std::map<std::pair<std::uint64_t, Encoding>, Lazy<AbbreviationTable>> abbreviations_;

  mutable std::mutex listing_mutex_;
  mutable Listing info_listing_;
  mutable std::atomic<bool> info_is_listed_ = false;  // then the listing is read without the lock
  Lazy<std::vector<const UnitSlot*>> all_units_;
  Lazy<HashMap<std::uint64_t, const UnitSlot*>> type_units_;
};

}  // namespace dverg::dwarf
