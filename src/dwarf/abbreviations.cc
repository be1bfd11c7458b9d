#include "dwarf/abbreviations.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "base/format.h"
#include "base/limits.h"
#include "dwarf/limits.h"

namespace dverg::dwarf {
namespace {

struct Parts {
  std::vector<Abbreviation> abbreviations;
  std::vector<AttributeSpec> specs;
  std::vector<std::int64_t> constants{1};   // the first serves flag_present
  std::array<AttributeSpec, 64> by_form{};  // those met so far, without a name
};

template <typename Narrow>
[[gnu::always_inline]] inline Narrow read_narrow(Cursor& data) {
  const std::uint64_t number = data.uleb();
  if (number > std::numeric_limits<Narrow>::max()) {
    data.fail(ErrorCode::malformed, "a code, tag or attribute number is out of range");
  }
  return static_cast<Narrow>(number);
}

void read_attributes(Cursor& data, Encoding encoding, Abbreviation& abbreviation, Parts& parts) {
  while (true) {
    const auto name = static_cast<At>(read_narrow<std::uint16_t>(data));
    const std::uint64_t form = data.uleb();
    if (name == At::none && form == 0) return;
    AttributeSpec& known = parts.by_form[form % parts.by_form.size()];
    if (static_cast<std::uint64_t>(known.form) != form || form == 0) [[unlikely]] {
      const std::optional<AttributeSpec> met = specify({}, form, encoding);
      if (!met) data.fail(ErrorCode::unsupported, format("unknown form {:#x}", form));
      known = *met;
    }
    AttributeSpec& spec = parts.specs.emplace_back(known);
    spec.name = name;
    if (known.form == Form::implicit_const) {
      spec.operand = static_cast<std::uint16_t>(parts.constants.size());
      if (spec.operand == 0) data.fail(ErrorCode::limit, "too many implicit constants");
      parts.constants.push_back(data.sleb());
    }
    if (++abbreviation.attribute_count > limits::attributes_per_entry) {
      data.fail(ErrorCode::limit, "an entry has too many attributes");
    }
    abbreviation.has_code |= name == At::low_pc || name == At::ranges;
    abbreviation.is_declaration |= name == At::declaration;
    abbreviation.has_signature |= name == At::signature;
    abbreviation.has_sibling |= name == At::sibling;
    abbreviation.ends_with_sibling = name == At::sibling && known.form == Form::ref4;
  }
}

void compile_skip_program(Abbreviation& abbreviation, std::vector<AttributeSpec>& specs) {
  const std::size_t end = specs.size();
  unsigned fixed = 0;
  for (std::size_t i = end - abbreviation.attribute_count; i < end; ++i) {
    if (specs[i].has_fixed_size()) {
      fixed += specs[i].size;
      continue;
    }
    specs.emplace_back(specs[i]).operand = static_cast<std::uint16_t>(std::exchange(fixed, 0));
    ++abbreviation.step_count;
  }
  abbreviation.tail_size = static_cast<std::uint16_t>(fixed);
}

}  // namespace

AbbreviationTable::AbbreviationTable(Cursor data, Encoding encoding, Arena& arena,
                                     const std::function<void(std::uint64_t)>& progress) {
  Parts parts;
  parts.abbreviations.reserve(256);
  parts.specs.reserve(2048);
  while (!data.at_end()) {
    Abbreviation abbreviation{.code = read_narrow<std::uint32_t>(data)};
    if (abbreviation.code == 0) break;
    abbreviation.tag = static_cast<Tag>(read_narrow<std::uint16_t>(data));
    abbreviation.has_children = data.u8() != 0;
    read_attributes(data, encoding, abbreviation, parts);
    compile_skip_program(abbreviation, parts.specs);
    parts.abbreviations.push_back(abbreviation);
    if (parts.abbreviations.size() % limits::uncounted_list_items == 0) progress(data.offset());
  }

  const AttributeSpec* specs = arena.copy(parts.specs).data();
  for (Abbreviation& abbreviation : parts.abbreviations) {
    abbreviation.specs = specs;
    specs += abbreviation.attribute_count + abbreviation.step_count;
  }
  if (!std::ranges::is_sorted(parts.abbreviations, {}, &Abbreviation::code)) {
    std::ranges::stable_sort(parts.abbreviations, {}, &Abbreviation::code);
  }
  by_code_ = arena.copy(parts.abbreviations);
  constants_ = arena.copy(parts.constants).data();
  while (numbered_in_order_ < by_code_.size() &&
         by_code_[numbered_in_order_].code == numbered_in_order_ + 1) {
    ++numbered_in_order_;
  }
}

const Abbreviation* AbbreviationTable::search(std::uint64_t code) const {
  const auto found = std::ranges::lower_bound(by_code_, code, {}, &Abbreviation::code);
  return found != by_code_.end() && found->code == code ? &*found : nullptr;
}

}  // namespace dverg::dwarf
