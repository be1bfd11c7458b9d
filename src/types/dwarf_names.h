#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "dwarf/unit.h"
#include "types/name.h"

namespace dverg::types {

// Interns the names of entries. Units repeat their headers' names by offset into a shared section,
// so most need not even be read. For one thread.
class DwarfNames {
 public:
  // `scale` is the size of the debug info in bytes.
  DwarfNames(NamePool& pool, std::uint64_t scale)
      : pool_(&pool),
        by_place_(std::bit_ceil(std::clamp<std::uint64_t>(scale / 256, 64, 1 << 17))),
        mask_(by_place_.size() - 1) {}

  Name of(std::string_view text) { return pool_->intern(text); }
  // Empty if the entry has no such attribute.
  [[gnu::always_inline]] Name of(const dwarf::Unit& unit, dwarf::Value value) {
    if (value.form != Form::strp) return value ? of_other_form(unit, value) : Name();
    const void* place = unit.section(dwarf::SectionId::str).bytes(value.number, 1).data();
    const Cached& cached = cached_at(place);
    return cached.place == place ? cached.name : read(unit, value, place);
  }

  Name joined(Name scope, Name name) {
    if (scope.empty()) return name;
    Name& known = joined_[std::pair(scope.id(), name.id())];
    if (known.empty()) known = of(buffer_.assign(scope.view()).append("::").append(name.view()));
    return known;
  }

 private:
  struct Cached {
    const void* place = nullptr;
    Name name;
  };

  // Neighbours in the section stay neighbours here: they come from the same headers.
  Cached& cached_at(const void* place) {
    const auto address = reinterpret_cast<std::uintptr_t>(place);
    return by_place_[((address >> 2) + (address >> 19)) & mask_];
  }
  [[gnu::noinline]] Name read(const dwarf::Unit& unit, dwarf::Value value, const void* place) {
    return (cached_at(place) = {place, of(unit.string(value))}).name;
  }
  [[gnu::noinline]] Name of_other_form(const dwarf::Unit& unit, dwarf::Value value) {
    if (value.form != Form::string) {
      const void* place = unit.string(value).data();
      const Cached& cached = cached_at(place);
      return cached.place == place ? cached.name : read(unit, value, place);
    }
    // gcc puts short names in the entry itself. They can be their own key.
    if (value.number > 7) return of(as_text(value.bytes()));
    std::uint64_t key = 0;
    for (const std::uint8_t byte : value.bytes()) key = key << 8 | byte;
    auto& [known, name] = short_[key * 0x9e37'79b9'7f4a'7c15 >> 52];
    if (std::exchange(known, key) != key) name = of(as_text(value.bytes()));
    return name;
  }

  NamePool* pool_;
  std::vector<Cached> by_place_;
  std::size_t mask_;
  std::vector<std::pair<std::uint64_t, Name>> short_{1 << 12};
  HashMap<std::pair<std::uint32_t, std::uint32_t>, Name> joined_;
  std::string buffer_;
};

}  // namespace dverg::types
