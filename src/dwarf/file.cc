#include "dwarf/file.h"

#include "base/search.h"
#include "dwarf/overlap.h"
#include "dwarf/unit.h"

namespace dverg::dwarf {

UnitSlot::UnitSlot(const File& file, const UnitHeader& header) : file_(&file), header_(header) {}
UnitSlot::~UnitSlot() = default;

const Unit& UnitSlot::open() const {
  return *unit_.get([&] { return std::make_unique<Unit>(*file_, header_); });
}

const Unit* UnitSlot::try_open() const {
  const Unit* unit = nullptr;
  file_->context().warnings().guard([&] { unit = &open(); });
  return unit;
}

File::File(const Sections& sections, const Context& context)
    : sections_(sections),
      context_(&context),
      package_index_(sections),
      overlap_(std::make_unique<Overlap>()) {}
File::~File() = default;

const UnitSlot& File::slot_for(const UnitHeader& header) const {
  const std::scoped_lock lock(mutex_);
  return slots_.try_emplace({header.section, header.offset}, *this, header).first->second;
}

void File::list_past(SectionId section, std::uint64_t offset, Listing& listing) const {
  const std::uint64_t size = sections_[section].size();
  while (listing.next <= offset && listing.next < size) {
    const std::uint64_t start = listing.next;
    const bool is_sound = context_->warnings().guard([&] {
      const UnitHeader header = read_unit_header(sections_, section, start);
      listing.slots.push_back(&slot_for(header));
      listing.next = header.end;
    });
    if (is_sound) continue;
    // The fault may as well lie in the length of the unit before, so look from that unit on.
    const std::uint64_t before = listing.slots.empty() ? 0 : listing.slots.back()->header().offset;
    listing.next = size;
    context_->warnings().guard(
        [&] { listing.next = find_unit_header(sections_, section, before + 1); });
  }
}

std::span<const UnitSlot* const> File::units() const {
  return all_units_.get([&] {
    constexpr std::uint64_t everything = ~std::uint64_t{0};
    const std::scoped_lock lock(listing_mutex_);
    list_past(SectionId::info, everything, info_listing_);
    info_is_listed_ = true;
    Listing types;
    list_past(SectionId::types, everything, types);
    types.slots.insert(types.slots.begin(), info_listing_.slots.begin(), info_listing_.slots.end());
    return types.slots;
  });
}

const UnitSlot& File::unit_starting_at(std::uint64_t offset) const {
  return slot_for(read_unit_header(sections_, SectionId::info, offset));
}

const UnitSlot& File::unit_holding(std::uint64_t offset) const {
  const Region& info = sections_[SectionId::info];
  std::unique_lock lock(listing_mutex_, std::defer_lock);
  if (!info_is_listed_) {
    lock.lock();
    list_past(SectionId::info, offset, info_listing_);
    info_is_listed_ = info_listing_.next >= info.size();
  }
  const std::span slots(info_listing_.slots);
  const std::size_t count =
      count_at_most(slots, offset, [](const UnitSlot* slot) { return slot->header().offset; });
  if (count == 0 || offset >= slots[count - 1]->header().end) {
    info.fail(ErrorCode::malformed, offset, "a reference leads to no unit");
  }
  return *slots[count - 1];
}

const Unit* File::type_unit(std::uint64_t signature) const {
  const auto& by_signature = type_units_.get([&] {
    HashMap<std::uint64_t, const UnitSlot*> found;
    for (const UnitSlot* slot : units()) {
      const UnitHeader& header = slot->header();
      if (header.is_type_unit() && header.id) found.emplace(*header.id, slot);
    }
    return found;
  });
  const auto found = by_signature.find(signature);
  return found == by_signature.end() ? nullptr : &found->second->open();
}

const Unit* File::split_unit(std::uint64_t id) const {
  const auto matches = [&](const UnitSlot& slot) {
    return !slot.header().is_type_unit() && slot.open().split_id() == id;
  };
  if (!package_index_.empty()) {
    const PackageIndex::Parts* parts = package_index_.find(id);
    if (parts == nullptr) return nullptr;
    // The index has 32-bit offsets, which wrap around in a larger package.
    if (sections_[SectionId::info].size() >> 32 == 0) {
      const UnitSlot& slot = unit_starting_at((*parts)[SectionId::info]);
      return matches(slot) ? &slot.open() : nullptr;
    }
  }
  for (const UnitSlot* slot : units()) {
    if (slot->header().id.value_or(id) == id && matches(*slot)) return &slot->open();
  }
  return nullptr;
}

const AbbreviationTable& File::abbreviations(std::uint64_t offset, Encoding encoding) const {
  std::unique_lock lock(mutex_);
  const Lazy<AbbreviationTable>& table = abbreviations_[{offset, encoding}];
  lock.unlock();
  return table.get([&] {
    const Region& section = sections_[SectionId::abbrev];
    return AbbreviationTable(
        Cursor(section, offset), encoding, context_->arena(),
        [&](std::uint64_t end) { overlap_->count(&table, section, offset, end - offset); });
  });
}

std::size_t File::memory_use() const {
  // Nearly all units that are listed are opened too, and their lazy tables double their size.
  const std::scoped_lock lock(mutex_);
  return slots_.size() * (sizeof(UnitSlot) + 2 * sizeof(Unit)) +
         abbreviations_.size() * sizeof(decltype(abbreviations_)::value_type);
}

}  // namespace dverg::dwarf
