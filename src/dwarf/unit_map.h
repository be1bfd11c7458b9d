// Which units describe the code at an address.
//
// .debug_aranges answers that without opening any unit, but clang leaves it out, so it may be
// missing or cover only some units. The second source is what each unit says of itself, which
// costs opening them all, and is used only for addresses that the first leaves unexplained.
#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/lazy.h"
#include "base/range_index.h"
#include "dwarf/file.h"

namespace dverg::dwarf {

class UnitMap {
 public:
  enum class Source : std::uint8_t { aranges, units };
  static constexpr std::array sources{Source::aranges, Source::units};

  // The units that one source knows, numbered in file order.
  class Table {
   public:
    static constexpr std::uint32_t none = 0xffff'ffff;
    using Numbers = absl::InlinedVector<std::uint32_t, 4>;
    Table(const File& file, Source source);

    // Many units claim a function that each had a copy of. The linker kept the first.
    std::uint32_t first_at(std::uint64_t address) const {
      std::uint32_t first = none;
      ranges_.for_each_holding(address, [&](auto& range) { first = std::min(first, range.value); });
      return first;
    }
    Numbers all_at(std::uint64_t address) const;  // in order

    std::uint64_t offset(std::uint32_t number) const { return offsets_[number]; }
    // Throws `Error` if the unit is damaged.
    const Unit& unit(std::uint32_t number) const;

   private:
    const File* file_;
    RangeIndex ranges_;
    std::vector<std::uint64_t> offsets_;
    std::span<const LazyPointer<Unit>> units_;
  };

  explicit UnitMap(const File& file) : file_(&file) {}

  const Table& table(Source source) const {
    return tables_[static_cast<std::size_t>(source)].get([&] { return Table(*file_, source); });
  }

 private:
  const File* file_;
  std::array<Lazy<Table>, sources.size()> tables_;
};

}  // namespace dverg::dwarf
