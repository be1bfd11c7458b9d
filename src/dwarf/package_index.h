// A package (.dwp) joins many split files. Its indexes say which part of each section belongs to
// which unit.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/hash_map.h"
#include "dwarf/sections.h"
#include "dwarf/unit_header.h"

namespace dverg::dwarf {

class PackageIndex {
 public:
  // Where a unit's part of each section starts. All zero outside a package.
  class Parts {
   public:
    std::uint32_t& operator[](SectionId id) { return starts_[static_cast<std::size_t>(id)]; }
    std::uint32_t operator[](SectionId id) const { return starts_[static_cast<std::size_t>(id)]; }

   private:
    std::array<std::uint32_t, section_count> starts_{};
  };

  explicit PackageIndex(const Sections& sections);

  bool empty() const { return rows_.empty(); }
  // Each returns null if the index does not list the unit.
  const Parts* find(std::uint64_t id) const;
  const Parts* find(const UnitHeader& header) const;

 private:
  void read(const Region& section);

  std::vector<Parts> rows_;
  HashMap<std::uint64_t, std::size_t> by_id_;
  HashMap<std::uint32_t, std::size_t> by_info_offset_;
};

}  // namespace dverg::dwarf
