#include "dwarf/entry.h"

namespace dverg::dwarf {

void fail_abbreviation(const Unit& unit, const std::uint8_t* entry) {
  unit.region().fail(ErrorCode::malformed, unit.region().offset_of(entry),
                     "an entry has an unknown abbreviation code");
}

Entry Unit::entry_at(std::uint64_t offset) const {
  if (offset >= bytes_.size() || offset < header_.root_offset - header_.offset) {
    region_->fail(ErrorCode::malformed, header_.offset, "a reference leads out of this unit");
  }
  Cursor cursor(*region_, bytes_.subspan(offset));
  const Abbreviation* abbreviation = abbreviations_.find(cursor.uleb());
  if (abbreviation == nullptr) fail_abbreviation(*this, &bytes_[offset]);
  return {*this, *abbreviation, &bytes_[offset], cursor.position()};
}

Value Entry::value(At name) const {
  Value found;
  for_each_attribute([&](At candidate, const Value& value) {
    if (candidate == name) found = value;
  });
  return found;
}

std::uint64_t Walker::size_of_children(Entry parent) {
  Walker walker(parent);
  const std::uint8_t* start = walker.cursor_.position();
  const Value sibling = parent.abbreviation().has_sibling ? parent.value(At::sibling) : Value{};
  if (sibling.form >= Form::ref1 && sibling.form <= Form::ref_udata) {
    return sibling.number - (start - parent.unit().bytes().data());
  }
  while (walker.next()) {
  }
  return walker.cursor_.position() - start;
}

}  // namespace dverg::dwarf
