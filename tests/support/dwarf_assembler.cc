#include "support/dwarf_assembler.h"

#include <algorithm>

namespace dverg::test {
namespace {

// Assembly takes two passes: the first finds the offsets that the second writes. So whatever holds
// an offset has a size that does not depend on it.
struct Assembly {
  Target target{};
  std::map<std::string, ByteWriter> sections{};
  std::map<std::string, std::uint64_t> labels{};
  std::map<std::pair<std::size_t, std::int64_t>, std::uint64_t> ends{};  // by unit and code
  std::map<std::size_t, std::uint64_t> list_counts{};                    // by unit
  std::vector<Dwarf::UnitOffsets> units{};

  ByteWriter& operator[](const std::string& name) {
    return sections.try_emplace(".debug_" + name, target).first->second;
  }
};

std::uint64_t append_string(ByteWriter& section, const std::string& text) {
  const std::uint64_t offset = section.size();
  section.string(text);
  return offset;
}

}  // namespace

class UnitAssembler {
 public:
  UnitAssembler(const UnitTree& unit, Assembly& all)
      : unit_(unit),
        all_(all),
        number_(all.units.size()),
        start_{all["info"].size(), all["abbrev"].size(), all["line"].size(), all["aranges"].size()},
        next_code_(unit.first_code),
        body_(all.target),
        string_offsets_(all.target),
        addresses_(all.target),
        list_offsets_(all.target),
        lists_(all.target) {}

  void write() {
    all_.units.push_back(start_);
    write_header();
    write_entry(completed_root());
    all_["abbrev"].u8(0);
    all_["info"].with_length(body_, unit_.offset_size);
    if (unit_.lines) unit_.lines->write(all_["line"], unit_.version, unit_.offset_size);
    if (unit_.version >= 5) write_indexed_tables();
    if (!unit_.aranges.empty()) write_aranges();
  }

 private:
  unsigned address_size() const { return all_.target.address_size; }
  std::uint64_t length_size() const { return unit_.offset_size == 8 ? 12 : 4; }
  std::uint64_t here() const { return start_.info + length_size() + body_.size(); }
  std::uint64_t lists_base() const { return all_["rnglists"].size() + length_size() + 8; }
  ByteWriter table(unsigned version) const { return ByteWriter(all_.target).u16(version); }

  void write_header() {
    body_.u16(unit_.version);
    if (unit_.version >= 5) body_.u8(static_cast<unsigned>(UnitType::compile)).u8(address_size());
    body_.number(start_.abbrev, unit_.offset_size);
    if (unit_.version < 5) body_.u8(address_size());
  }

  EntryTree completed_root() const {
    EntryTree root = unit_.root;
    const Form offset = unit_.version >= 4 ? Form::sec_offset : Form::data4;
    if (unit_.lines) root.number(At::stmt_list, start_.line, offset);
    if (unit_.version < 5) return root;
    root.number(At::str_offsets_base, all_["str_offsets"].size() + length_size() + 4, offset);
    root.number(At::addr_base, all_["addr"].size() + length_size() + 4, offset);
    return root.number(At::rnglists_base, lists_base(), offset);
  }

  void write_abbreviation(const EntryTree& tree, std::int64_t code) {
    ByteWriter& out = all_["abbrev"];
    out.uleb(code).uleb(static_cast<unsigned>(tree.tag_)).u8(tree.children_.empty() ? 0 : 1);
    for (const AttributeValue& value : tree.attributes_) {
      out.uleb(static_cast<unsigned>(value.name));
      out.uleb(static_cast<unsigned>(value.indirect ? Form::indirect : value.form));
      if (value.form == Form::implicit_const) out.sleb(static_cast<std::int64_t>(value.number));
    }
    out.u16(0);
  }

  void write_entry(const EntryTree& tree) {
    const std::int64_t code = std::exchange(next_code_, next_code_ + unit_.code_step);
    if (!tree.label_.empty()) all_.labels[tree.label_] = here();
    write_abbreviation(tree, code);
    body_.uleb(code);
    std::uint64_t& end = all_.ends[{number_, code}];
    for (const AttributeValue& value : tree.attributes_) {
      if (value.indirect) body_.uleb(static_cast<unsigned>(value.form));
      write_value(value, value.name == At::sibling ? end - start_.info : stored_number(value));
    }
    for (const EntryTree& child : tree.children_) write_entry(child);
    if (!tree.children_.empty()) body_.u8(0);
    end = here();
  }

  std::uint64_t index_of_address(std::uint64_t address) {
    return (addresses_.address(address).size() / address_size()) - 1;
  }

  // Stores the value where its form keeps it, and returns the number that leads there.
  std::uint64_t stored_number(const AttributeValue& value) {
    if (!value.ranges.empty()) {
      return unit_.version >= 5 ? write_range_list(value) : write_old_range_list(value);
    }
    // clang-format off
    switch (value.form) {
      using enum Form;
      case strp: return append_string(all_["str"], value.text);
      case line_strp: return append_string(all_["line_str"], value.text);
      case strx: case strx1: case strx2: case strx3: case strx4: case GNU_str_index:
        string_offsets_.number(append_string(all_["str"], value.text), unit_.offset_size);
        return (string_offsets_.size() / unit_.offset_size) - 1;
      case addrx: case addrx1: case addrx2: case addrx3: case addrx4: case GNU_addr_index:
        return index_of_address(value.number);
      case LLVM_addrx_offset: return index_of_address(value.number & ~std::uint64_t{0xff});
      case ref1: case ref2: case ref4: case ref8: case ref_udata:
        return value.text.empty() ? value.number
                                  : std::max(all_.labels[value.text], start_.info) - start_.info;
      case ref_addr: return value.text.empty() ? value.number : all_.labels[value.text];
      default: return value.number;
    }
    // clang-format on
  }

  void write_value(const AttributeValue& value, std::uint64_t number) {
    // clang-format off
    switch (value.form) {
      using enum Form;
      case flag_present: case implicit_const: break;
      case data1: case flag: case ref1: case strx1: case addrx1: body_.u8(number); break;
      case data2: case ref2: case strx2: case addrx2: body_.u16(number); break;
      case strx3: case addrx3: body_.number(number, 3); break;
      case data4: case ref4: case ref_sup4: case strx4: case addrx4: body_.u32(number); break;
      case data8: case ref8: case ref_sup8: case ref_sig8: body_.number(number, 8); break;
      case addr: body_.address(number); break;
      case ref_addr:
        body_.number(number, unit_.version == 2 ? address_size() : unit_.offset_size);
        break;
      case strp: case line_strp: case strp_sup: case sec_offset: case GNU_ref_alt:
      case GNU_strp_alt:
        body_.number(number, unit_.offset_size);
        break;
      case sdata: body_.sleb(static_cast<std::int64_t>(number)); break;
      case ref_udata: body_.uleb(number & 0xfff'ffff, 4); break;
      case string: body_.string(value.text); break;
      case data16: body_.raw(value.text); break;
      case block1: body_.u8(value.text.size()).raw(value.text); break;
      case block2: body_.u16(value.text.size()).raw(value.text); break;
      case block4: body_.u32(value.text.size()).raw(value.text); break;
      case block: case exprloc: body_.uleb(value.text.size()).raw(value.text); break;
      case LLVM_addrx_offset: body_.uleb(number).u32(value.number & 0xff); break;
      default: body_.uleb(number);
    }
    // clang-format on
  }

  std::uint64_t write_old_range_list(const AttributeValue& value) {
    ByteWriter& out = all_["ranges"];
    const std::uint64_t offset = out.size();
    for (const auto& [kind, first, second] : value.ranges) {
      if (kind == RangeItem::base_address) {
        out.address(~std::uint64_t{0}).address(first);
      } else {
        out.address(first).address(second);
      }
    }
    out.address(0).address(0);
    return offset;
  }

  std::uint64_t write_range_list(const AttributeValue& value) {
    const std::uint64_t index = list_offsets_.size() / unit_.offset_size;
    const std::uint64_t offset = (all_.list_counts[number_] * unit_.offset_size) + lists_.size();
    list_offsets_.number(offset, unit_.offset_size);
    for (const auto& [kind, first, second] : value.ranges) {
      lists_.u8(kind);
      // clang-format off
      switch (kind) {
        using enum RangeItem::Kind;
        case base_addressx: lists_.uleb(index_of_address(first)); break;
        case startx_endx: lists_.uleb(index_of_address(first)).uleb(index_of_address(second)); break;
        case startx_length: lists_.uleb(index_of_address(first)).uleb(second); break;
        case offset_pair: lists_.uleb(first).uleb(second); break;
        case base_address: lists_.address(first); break;
        case start_end: lists_.address(first).address(second); break;
        case start_length: lists_.address(first).uleb(second); break;
      }
      // clang-format on
    }
    lists_.u8(0);
    return value.form == Form::rnglistx ? index : lists_base() + offset;
  }

  void write_indexed_tables() {
    const unsigned size = unit_.offset_size;
    const std::uint64_t count = all_.list_counts[number_] = list_offsets_.size() / size;
    all_["str_offsets"].with_length(table(5).u16(0).raw(string_offsets_.bytes()), size);
    all_["addr"].with_length(table(5).u8(address_size()).u8(0).raw(addresses_.bytes()), size);
    ByteWriter lists = table(5).u8(address_size()).u8(0).u32(count);
    all_["rnglists"].with_length(lists.raw(list_offsets_.bytes()).raw(lists_.bytes()), size);
  }

  void write_aranges() {
    ByteWriter set = table(2).number(start_.info, unit_.offset_size).u8(address_size()).u8(0);
    while ((length_size() + set.size()) % (2 * address_size()) != 0) set.u8(0);
    for (const auto [begin, end] : unit_.aranges) set.address(begin).address(end - begin);
    all_["aranges"].with_length(set.address(0).address(0), unit_.offset_size);
  }

  const UnitTree& unit_;
  Assembly& all_;
  std::size_t number_;
  Dwarf::UnitOffsets start_;
  std::int64_t next_code_;
  ByteWriter body_;
  ByteWriter string_offsets_;
  ByteWriter addresses_;
  ByteWriter list_offsets_;
  ByteWriter lists_;
};

Dwarf assemble(const std::vector<UnitTree>& units, Target target) {
  Assembly all{.target = target};
  for (int pass = 0; pass < 2; ++pass) {
    all.sections.clear();
    all.units.clear();
    for (const UnitTree& unit : units) UnitAssembler(unit, all).write();
  }
  Dwarf dwarf{.target = target, .units = all.units, .labels = all.labels};
  for (const auto& [name, section] : all.sections) {
    if (section.size() != 0) dwarf.sections[name] = section.bytes();
  }
  return dwarf;
}

void Dwarf::overwrite(const std::string& section, std::uint64_t offset, std::uint64_t value,
                      unsigned size) {
  sections.at(section).replace(offset, size, ByteWriter(target).number(value, size).bytes());
}

ElfWriter Dwarf::link(CodeRange code, Compression compression) const {
  ElfWriter elf(target);
  elf.code(code.begin, code.end);
  for (const auto& [name, bytes] : sections) {
    elf.section({.name = name, .bytes = bytes, .compression = compression});
  }
  return elf;
}

}  // namespace dverg::test
