// The entry reader. Entries are stored as a tree in prefix order, and are read where they lie: an
// `Entry` is a position, and a `Walker` moves through a subtree. No tree is ever built.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "dwarf/unit.h"

namespace dverg::dwarf {

class Entry {
 public:
  Entry(const Unit& unit, const Abbreviation& abbreviation, const std::uint8_t* start,
        const std::uint8_t* attributes)
      : unit_(&unit), abbreviation_(&abbreviation), start_(start), attributes_(attributes) {}

  const Unit& unit() const { return *unit_; }
  const Abbreviation& abbreviation() const { return *abbreviation_; }
  Tag tag() const { return abbreviation_->tag; }
  bool has_children() const { return abbreviation_->has_children; }

  // Unique among the entries of all open files.
  const std::uint8_t* identity() const { return start_; }
  std::uint32_t offset_in_unit() const {
    return static_cast<std::uint32_t>(start_ - unit_->bytes().data());
  }
  std::uint64_t offset() const { return unit_->header().offset + offset_in_unit(); }
  bool operator==(const Entry& other) const { return start_ == other.start_; }

  // Calls `visit(At, const Value&)`.
  template <typename Visit>
  [[gnu::always_inline]] void for_each_attribute(const Visit& visit) const {
    Cursor cursor = attribute_cursor();
    const Encoding encoding = unit_->encoding();
    const std::int64_t* constants = unit_->abbreviations().constants();
    for (const AttributeSpec spec : abbreviation_->attributes()) {
      visit(spec.name, read_value(cursor, spec, encoding, constants));
    }
  }

  // Several values in one pass. One that the entry lacks converts to false.
  template <At... names>
  std::array<Value, sizeof...(names)> values() const {
    std::array<Value, sizeof...(names)> found;
    for_each_attribute([&](At name, const Value& value) {
      std::size_t index = 0;
      (void)((name == names ? (found[index] = value, true) : (++index, false)) || ...);
    });
    return found;
  }
  Value value(At name) const;

  [[noreturn]] void fail(ErrorCode code, std::string_view cause) const {
    unit_->region().fail(code, offset(), cause);
  }

  // From its attributes to the end of the unit.
  Cursor attribute_cursor() const {
    return {unit_->region(), Bytes(attributes_, unit_->bytes().data() + unit_->bytes().size())};
  }

 private:
  friend class Walker;

  const Unit* unit_;
  const Abbreviation* abbreviation_;
  const std::uint8_t* start_;
  const std::uint8_t* attributes_;
};

[[noreturn, gnu::cold]] void fail_abbreviation(const Unit& unit, const std::uint8_t* entry);

// Visits the entries below one, parents first:
//
//   for (Walker walker(function); walker.next();) use(walker.entry());
class Walker {
 public:
  explicit Walker(const Entry& top)
      : entry_(top), cursor_(top.attribute_cursor()), next_depth_(top.has_children() ? 1 : 0) {
    skip_attributes();
  }

  [[gnu::always_inline]] bool next() {
    // Some producers leave out the null entries that would close the last lists.
    while (next_depth_ != 0 && !cursor_.at_end()) {
      const std::uint8_t* start = cursor_.position();
      // Skipped subtrees make the reads too irregular for the processor to fetch ahead.
      __builtin_prefetch(start + 1024);
      const std::uint64_t code = cursor_.uleb();
      if (code == 0) {
        --next_depth_;
        continue;
      }
      const Abbreviation* abbreviation = entry_.unit_->abbreviations().find(code);
      if (abbreviation == nullptr) [[unlikely]]
        fail_abbreviation(*entry_.unit_, start);
      entry_.abbreviation_ = abbreviation;
      entry_.start_ = start;
      entry_.attributes_ = cursor_.position();
      depth_ = next_depth_;
      next_depth_ += abbreviation->has_children ? 1 : 0;
      skip_attributes();
      return true;
    }
    return false;
  }

  // By value, so that the walker's own address never escapes and it can live in registers.
  Entry entry() const { return entry_; }
  const Abbreviation& abbreviation() const { return *entry_.abbreviation_; }
  // 1 for the children of the entry at the top.
  unsigned depth() const { return depth_; }

  // Makes `next` go to the current entry's sibling.
  [[gnu::always_inline]] void skip_children() {
    if (next_depth_ == depth_) return;
    next_depth_ = depth_;
    if (abbreviation().ends_with_sibling) {
      const auto sibling = load<std::uint32_t>(cursor_.position() - 4, cursor_.region().order());
      const std::uint64_t here = cursor_.position() - entry_.unit_->bytes().data();
      // One that points backwards wraps around, and is refused like one that points too far.
      cursor_.skip(sibling - here);
    } else {
      cursor_.skip(size_of_children(entry_));
    }
  }

 private:
  [[gnu::always_inline]] void skip_attributes() {
    for (const AttributeSpec step : abbreviation().skip_program()) {
      cursor_.skip(step.operand);
      read_value(cursor_, step, entry_.unit_->encoding(), nullptr);
    }
    cursor_.skip(abbreviation().tail_size);
  }
  static std::uint64_t size_of_children(Entry parent);

  Entry entry_;
  Cursor cursor_;
  unsigned depth_ = 0;
  unsigned next_depth_;
};

template <typename Visit>
void for_each_child(const Entry& parent, const Visit& visit) {
  for (Walker walker(parent); walker.next(); walker.skip_children()) visit(walker.entry());
}

}  // namespace dverg::dwarf
