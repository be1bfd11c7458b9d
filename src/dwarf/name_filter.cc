#include "dwarf/name_filter.h"

#include <algorithm>
#include <array>

#include "base/byte_search.h"
#include "base/parallel.h"
#include "dwarf/entry.h"

namespace dverg::dwarf {
namespace {

constexpr std::size_t npos = std::string_view::npos;
// Each is a search of its own, and more would take longer than reading the entries.
constexpr std::size_t most_needles = 8;
constexpr std::size_t most_stems = 16;
constexpr std::size_t longest_stem = 256;
constexpr std::size_t most_strings = 1 << 16;

// Whether `test(place)` holds for any place of the needle before `end`.
template <typename Test>
bool any_place(std::string_view text, std::string_view needle, std::size_t begin, std::size_t end,
               const Test& test) {
  text = text.substr(0, end + needle.size() - 1);
  for (std::size_t at = find_bytes(text, needle, begin); at != npos;
       at = find_bytes(text, needle, at + 1)) {
    if (test(at)) return true;
  }
  return false;
}

bool ends_a_stem(std::string_view text, std::size_t at) {
  return at < text.size() && (text[at] == '\0' || text[at] == '<' || text[at] == ' ');
}

// With LTO, dwz, type units and split DWARF, an entry's name may lie outside its unit. These are
// the attributes and forms that say so, as an abbreviation holds them.
bool may_borrow_names(std::string_view abbreviations) {
  const auto stored = [](At name, Form form) {
    return std::string{static_cast<char>(name), static_cast<char>(form)};
  };
  const std::array pairs{
      stored(At::abstract_origin, Form::ref_addr),
      stored(At::specification, Form::ref_addr),
      stored(At::specification, Form::ref_sig8),
      stored(At::signature, Form::ref_sig8),
      std::string("\xb1\x42"),  // At::GNU_dwo_id, which takes two bytes
  };
  // The same bytes can be the code and tag of an entry without children. After a form, a zero
  // would be followed by another.
  const auto is_attribute = [&](std::size_t at) {
    const std::string_view next = abbreviations.substr(at + 2, 2);
    return next.size() < 2 || next[0] != '\0' || next[1] == '\0';
  };
  return std::ranges::any_of(pairs, [&](std::string_view pair) {
    return any_place(abbreviations, pair, 0, abbreviations.size(), is_attribute);
  });
}

}  // namespace

NameFilter::NameFilter(const File& file, std::span<const std::string> stems)
    : file_(&file), stems_(stems.begin(), stems.end()) {
  const auto is_usable = [](auto& stem) { return !stem.empty() && stem.size() <= longest_stem; };
  if (stems.empty() || stems.size() > most_stems || !std::ranges::all_of(stems, is_usable)) return;
  const Sections& sections = file.sections();
  try {
    knows_strings_ = find_strings(SectionId::str, strings_);
    std::vector<std::uint64_t> offsets = strings_;
    if (!knows_strings_ || !find_strings(SectionId::line_str, offsets) ||
        offsets.size() + stems.size() > most_needles || file.context().find_alt_file() != nullptr ||
        may_borrow_names(as_text(sections[SectionId::abbrev].bytes())))
      return;

    const std::string_view table = as_text(sections[SectionId::str_offsets].bytes());
    for (const std::uint64_t offset : offsets) {
      // An offset of 64 bits holds these too.
      std::array<std::uint8_t, 4> bytes{};
      store(bytes.data(), static_cast<std::uint32_t>(offset), sections[SectionId::info].order());
      any_place(table, needles_.emplace_back(as_text(bytes)), 0, table.size(), [&](std::size_t at) {
        if (at % bytes.size() == 0) indexed_.push_back(at);
        return false;
      });
    }
    std::ranges::sort(indexed_);
    knows_units_ = true;
  } catch (const Error&) {
    return;  // Whoever reads the units meets the damage, and reports it.
  }
}

// A linker merges a string with the end of a longer one, so a name may start anywhere. Returns
// false if there are too many, or if a stem follows scopes, whose start is then unknown.
bool NameFilter::find_strings(SectionId section, std::vector<std::uint64_t>& offsets) const {
  constexpr std::size_t part_size = 1 << 20;
  const std::string_view text = as_text(file_->sections()[section].bytes());
  std::vector<std::vector<std::uint64_t>> by_part(align_up(text.size(), part_size) / part_size);
  std::atomic<std::size_t> count = 0;
  std::atomic<bool> is_unsure = false;
  parallel_for(by_part.size(), file_->context().threads(), [&](std::size_t part, unsigned) {
    for (const std::string& stem : stems_) {
      const auto note = [&](std::size_t at) {
        if (!ends_a_stem(text, at + stem.size())) return false;
        by_part[part].push_back(at);
        return ++count > most_strings || text.substr(0, at).ends_with("::");
      };
      if (is_unsure || any_place(text, stem, part * part_size, (part + 1) * part_size, note))
        is_unsure = true;
    }
  });
  for (const auto& some : by_part) offsets.insert(offsets.end(), some.begin(), some.end());
  std::ranges::sort(offsets);
  return !is_unsure;
}

bool NameFilter::indexes_a_string(const UnitSlot& slot) const {
  if (indexed_.empty()) return false;
  const Unit& unit = slot.open();
  const Value base = unit.root().value(At::str_offsets_base);
  if (!base) return false;
  // The table's length, its version and two spare bytes come before its base.
  const std::uint64_t header_size = unit.encoding().offset_size == 8 ? 16 : 8;
  if (base.number < header_size) return true;
  const Contribution table =
      read_contribution(unit.section(SectionId::str_offsets), base.number - header_size);
  const auto next = std::ranges::lower_bound(indexed_, base.number);
  return next != indexed_.end() && *next < base.number + table.data.remaining();
}

bool NameFilter::passes(const UnitSlot& slot) const {
  const UnitHeader& header = slot.header();
  if (!knows_units_ || header.type != UnitType::compile) return true;
  const std::string_view bytes =
      as_text(file_->sections()[header.section].bytes(header.offset, header.end - header.offset));
  // All searches take a part before the next, so that it is fetched from memory once.
  constexpr std::size_t part_size = 16 << 10;
  for (std::size_t begin = 0; begin < bytes.size(); begin += part_size) {
    const std::size_t end = begin + part_size;
    for (const std::string& needle : needles_) {
      if (any_place(bytes, needle, begin, end, [](std::size_t) { return true; })) return true;
    }
    for (const std::string& stem : stems_) {
      const auto is_whole = [&](std::size_t at) { return ends_a_stem(bytes, at + stem.size()); };
      if (any_place(bytes, stem, begin, end, is_whole)) return true;
    }
  }
  return indexes_a_string(slot);
}

bool NameFilter::passes(const Unit& unit, const Value& name) const {
  return !knows_strings_ || name.form != Form::strp || &unit.file() != file_ ||
         std::ranges::binary_search(strings_, name.number);
}

}  // namespace dverg::dwarf
