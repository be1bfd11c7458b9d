#include "dwarf/unit.h"

#include "base/format.h"
#include "dwarf/entry.h"
#include "dwarf/file.h"
#include "dwarf/function_index.h"
#include "dwarf/line_index.h"
#include "dwarf/line_program.h"
#include "dwarf/overlap.h"
#include "dwarf/scope_index.h"

namespace dverg::dwarf {

struct Unit::Tables {
  Lazy<const Unit*> full;
  Lazy<LineProgram> line_program;
  Lazy<LineIndex> line_index;
  Lazy<FunctionIndex> function_index;
  Lazy<ScopeIndex> scope_index;
};

Unit::Unit(const File& file, const UnitHeader& header)
    : file_(&file),
      context_(&file.context()),
      sections_(&file.sections()),
      region_(&file.sections()[header.section]),
      header_(header),
      bytes_(region_->bytes(header.offset, header.end - header.offset)),
      abbreviations_(file.abbreviations(part_start(SectionId::abbrev) + header.abbreviations_offset,
                                        header.encoding)),
      split_id_(header.is_type_unit() ? std::nullopt : header.id),
      tables_(std::make_unique<Tables>()) {
  // A split unit states no bases: its tables start right after their headers.
  if (sections_->is_split()) {
    const std::uint64_t length_size = encoding().offset_size == 8 ? 12 : 4;
    const bool has_headers = encoding().version >= 5;
    bases_.string_offsets =
        part_start(SectionId::str_offsets) + (has_headers ? length_size + 4 : 0);
    bases_.range_lists = part_start(SectionId::rnglists) + length_size + 8;
    bases_.location_lists = part_start(SectionId::loclists) + length_size + 8;
  }
  read_root();
}

Unit::~Unit() = default;

// Values are kept raw, because one may use a base that a later attribute sets.
void Unit::read_root() {
  root().for_each_attribute([&](At name, const Value& value) {
    // clang-format off
    switch (name) {
      case At::name: root_.name = value; break;
      case At::comp_dir: root_.directory = value; break;
      case At::producer: root_.producer = value; break;
      case At::low_pc: root_.low_pc = value; break;
      case At::stmt_list: root_.line_program = value; break;
      case At::dwo_name: case At::GNU_dwo_name: root_.split_path = value; break;
      case At::GNU_dwo_id: split_id_ = value.number; break;
      case At::language: language_ = static_cast<Language>(value.number); break;
      case At::str_offsets_base: bases_.string_offsets = value.number; break;
      case At::addr_base: case At::GNU_addr_base: bases_.addresses = value.number; break;
      case At::rnglists_base: bases_.range_lists = value.number; break;
      case At::loclists_base: bases_.location_lists = value.number; break;
      case At::GNU_ranges_base: bases_.split_ranges = value.number; break;
      default: break;
    }
    // clang-format on
  });
}

std::uint64_t Unit::part_start(SectionId id) const {
  if (file_->package_index().empty()) return 0;
  const PackageIndex::Parts* parts = file_->package_index().find(header_);
  if (parts == nullptr) {
    region_->fail(ErrorCode::malformed, header_.offset, "the package's index omits this unit");
  }
  return (*parts)[id];
}

Entry Unit::root() const { return entry_at(header_.root_offset - header_.offset); }

std::string_view Unit::root_string(const Value& own, Value Root::* field) const {
  if (own) return string(own);
  const Value& shared = skeleton().root_.*field;
  return shared ? skeleton().string(shared) : std::string_view();
}

const Unit& Unit::full() const {
  if (!root_.split_path || !split_id_ || sections_->is_split()) return *this;
  return *tables_->full.get([&, id = *split_id_] {
    const Unit* split = context_->find_split_unit({string(root_.split_path), directory(), id});
    if (split == nullptr) return this;
    // An object that was linked twice has two skeletons, and the unit can take only one.
    const Unit* unclaimed = split;
    return split->skeleton_.compare_exchange_strong(unclaimed, this) ? split : this;
  });
}

void Unit::fail_form(const Value& value, std::string_view expected) const {
  region_->fail(ErrorCode::malformed, header_.offset,
                format("the unit has form {} where {} belongs", dverg::name(value.form), expected));
}

std::uint64_t Unit::read_table(SectionId id, std::uint64_t base, std::uint64_t index,
                               unsigned size) const {
  const Region& table = section(id);
  if (index > table.size()) table.fail_at_end(base);
  return Cursor(table, base + (index * size), size).number(size);
}

std::string_view Unit::string(const Value& value) const {
  const auto string_at = [&](const Region& strings, std::uint64_t offset) {
    const std::string_view text = strings.string_at(offset);
    if (text.size() > limits::uncounted_string) [[unlikely]]
      file_->overlap().count(text.data(), strings, offset, text.size());
    return text;
  };
  switch (value.form) {
    case Form::strp:
      return string_at(section(SectionId::str), value.number);
    case Form::string:
      return as_text(value.bytes());
    case Form::line_strp:
      return string_at(section(SectionId::line_str), value.number);
    case Form::strp_sup:
    case Form::GNU_strp_alt: {
      const File* alt = context_->find_alt_file();
      return alt != nullptr ? string_at(alt->sections()[SectionId::str], value.number) : "";
    }
    default:
      if (value_class(value.form) != ValueClass::string) fail_form(value, "a string");
      return string_at(section(SectionId::str),
                       read_table(SectionId::str_offsets, bases_.string_offsets, value.number,
                                  encoding().offset_size));
  }
}

std::uint64_t Unit::indexed_address(std::uint64_t index) const {
  const Unit& owner = skeleton();
  return owner.read_table(SectionId::addr, owner.bases_.addresses, index, encoding().address_size);
}

std::uint64_t Unit::address(const Value& value) const {
  if (value.form == Form::addr) return value.number;
  if (value.form == Form::LLVM_addrx_offset) {
    Cursor parts(*region_, value.bytes());
    const std::uint64_t base = indexed_address(parts.uleb());
    return base + parts.u32();
  }
  if (value_class(value.form) != ValueClass::address) fail_form(value, "an address");
  return indexed_address(value.number);
}

std::uint64_t Unit::base_address() const {
  const Unit& owner = skeleton();
  return owner.root_.low_pc ? owner.address(owner.root_.low_pc) : 0;
}

std::optional<Entry> Unit::reference(const Value& value) const {
  const auto in_file = [&](const File& file) {
    const Unit& target = file.unit_holding(value.number).open();
    return target.entry_at(value.number - target.header_.offset);
  };
  switch (value.form) {
    case Form::ref1:
    case Form::ref2:
    case Form::ref4:
    case Form::ref8:
    case Form::ref_udata:
      return entry_at(value.number);
    case Form::ref_addr:
      return in_file(*file_);
    case Form::ref_sup4:
    case Form::ref_sup8:
    case Form::GNU_ref_alt: {
      const File* alt = context_->find_alt_file();
      return alt != nullptr ? std::optional(in_file(*alt)) : std::nullopt;
    }
    case Form::ref_sig8: {
      const Unit* target = file_->type_unit(value.number);
      if (target == nullptr) return std::nullopt;
      return target->entry_at(target->header_.type_offset);
    }
    default:
      fail_form(value, "a reference");
  }
}

std::uint64_t Unit::range_list_offset(const Value& value) const {
  if (value.form == Form::rnglistx) {
    return bases_.range_lists + read_table(SectionId::rnglists, bases_.range_lists, value.number,
                                           encoding().offset_size);
  }
  if (!sections_->is_split()) return value.number;
  return value.number + (encoding().version >= 5 ? part_start(SectionId::rnglists)
                                                 : skeleton().bases_.split_ranges);
}

std::uint64_t Unit::location_list_offset(const Value& value) const {
  if (value.form == Form::loclistx) {
    return bases_.location_lists + read_table(SectionId::loclists, bases_.location_lists,
                                              value.number, encoding().offset_size);
  }
  return value.number + part_start(encoding().version >= 5 ? SectionId::loclists : SectionId::loc);
}

const LineProgram* Unit::line_program() const {
  const Unit& owner = skeleton();
  if (!owner.root_.line_program) return nullptr;
  return &owner.tables_->line_program.get([&] {
    return LineProgram(owner, owner.part_start(SectionId::line) + owner.root_.line_program.number);
  });
}

const LineIndex& Unit::line_index() const {
  return skeleton().tables_->line_index.get([&] { return LineIndex(line_program(), *context_); });
}

const FunctionIndex& Unit::function_index() const {
  return tables_->function_index.get([&] { return FunctionIndex(*this); });
}

const ScopeIndex& Unit::scope_index() const {
  return tables_->scope_index.get([&] { return ScopeIndex(*this); });
}

}  // namespace dverg::dwarf
