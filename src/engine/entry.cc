#include "dverg/debug_info.h"
#include "dwarf/declarations.h"
#include "dwarf/ranges.h"
#include "dwarf/scope_index.h"
#include "module/module.h"

namespace dverg {
namespace {

// Before DWARF 4, offsets into other sections had the forms of constants.
bool is_old_offset(const dwarf::Unit& unit, At name, Form form) {
  return unit.encoding().version < 4 && (form == Form::data4 || form == Form::data8) &&
         (name == At::stmt_list || name == At::ranges || name == At::location ||
          name == At::frame_base || name == At::macro_info);
}

std::uint64_t section_offset(const dwarf::Unit& unit, const dwarf::Value& value) {
  if (value.form == Form::rnglistx) return unit.range_list_offset(value);
  return value.form == Form::loclistx ? unit.location_list_offset(value) : value.number;
}

}  // namespace

Entry::Entry(const module::Module* module, const dwarf::Entry& entry)
    : module_(module), unit_(&entry.unit()), offset_(entry.offset()) {}

dwarf::Entry Entry::decoded() const { return unit_->entry_at(offset_ - unit_->header().offset); }

Attribute Entry::resolve(const dwarf::Unit& unit, At name, const dwarf::Value& value) const {
  const auto make = [&](Attribute::Value resolved) {
    return Attribute{name, value.form, resolved};
  };
  switch (dwarf::value_class(value.form)) {
    using enum dwarf::ValueClass;
    case address:
      // A split file that is read without its binary has no addresses.
      if (unit.skeleton().file().sections().is_split() && value.form != Form::addr) break;
      return make(Attribute::Address{unit.address(value)});
    case block:
      return make(value.bytes());
    case signed_constant:
      return make(static_cast<std::int64_t>(value.number));
    case flag:
      return make(value.number != 0);
    case reference:
      if (const auto target = unit.reference(value)) return make(Entry(module_, *target));
      break;
    case string:
      if ((value.form == Form::GNU_strp_alt || value.form == Form::strp_sup) &&
          unit.context().find_alt_file() == nullptr) {
        break;
      }
      return make(unit.string(value));
    case section_offset:
      return make(Attribute::SectionOffset{dverg::section_offset(unit, value)});
    case constant:
      if (!is_old_offset(unit, name, value.form)) return make(value.number);
      return make(Attribute::SectionOffset{value.number});
  }
  return make(Attribute::Unresolved{value.number});
}

Unit Entry::unit() const { return {module_, unit_}; }

Tag Entry::tag() const { return decoded().tag(); }

std::vector<Attribute> Entry::attributes() const {
  const dwarf::Entry entry = decoded();
  std::vector<Attribute> all;
  all.reserve(entry.abbreviation().attribute_count);
  entry.for_each_attribute(
      [&](At name, const dwarf::Value& value) { all.push_back(resolve(*unit_, name, value)); });
  return all;
}

std::optional<Attribute> Entry::attribute(At name) const {
  const dwarf::Value value = decoded().value(name);
  return value ? std::optional(resolve(*unit_, name, value)) : std::nullopt;
}

std::optional<Attribute> Entry::inherited_attribute(At name) const {
  const std::optional<dwarf::Inherited> found = dwarf::inherited(decoded(), name);
  return found ? std::optional(resolve(found->owner.unit(), name, found->value)) : std::nullopt;
}

std::string_view Entry::name(NameStyle style) const {
  return module_->names().of_entry(decoded(), style);
}

std::optional<SourceLine> Entry::declaration() const { return dwarf::declaration_line(decoded()); }

std::optional<SourceLine> Entry::call_site() const {
  const auto [file, line] = decoded().values<At::call_file, At::call_line>();
  if (!file && !line) return std::nullopt;
  return SourceLine{dwarf::source_path(*unit_, file), static_cast<std::uint32_t>(line.number)};
}

std::vector<CodeRange> Entry::code_ranges() const {
  std::vector<CodeRange> ranges;
  for (const auto [begin, end] : dwarf::code_ranges(decoded())) ranges.push_back({begin, end});
  return ranges;
}

std::vector<Entry> Entry::children() const {
  std::vector<Entry> all;
  dwarf::for_each_child(decoded(),
                        [&](const auto& child) { all.push_back(Entry(module_, child)); });
  return all;
}

std::optional<Entry> Entry::parent() const {
  const std::optional<dwarf::Entry> found = unit_->scope_index().parent(decoded());
  return found ? std::optional(Entry(module_, *found)) : std::nullopt;
}

void Entry::walk(const std::function<Walk(const Entry&, unsigned)>& visit) const {
  if (visit(*this, 0) != Walk::enter) return;
  for (dwarf::Walker walker(decoded()); walker.next();) {
    const Walk step = visit(Entry(module_, walker.entry()), walker.depth());
    if (step == Walk::stop) return;
    if (step == Walk::skip_children) walker.skip_children();
  }
}

std::optional<Entry> Entry::find(const std::function<bool(const Entry&)>& wanted) const {
  std::optional<Entry> found;
  walk([&](const Entry& entry, unsigned depth) {
    if (depth != 0 && wanted(entry)) found = entry;
    return found ? Walk::stop : Walk::enter;
  });
  return found;
}

}  // namespace dverg
