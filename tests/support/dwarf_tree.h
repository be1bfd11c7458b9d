// Declares DWARF as code:
//
//   UnitTree{.root = compile_unit().code(0x1000, 0x1100).children({
//       subprogram("boil").code(0x1040, 0x1060),
//   })}
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "dverg/debug_info.h"
#include "support/line_table.h"

namespace dverg::test {

// Operands are addresses even where the kind stores indexes. Before DWARF 5, only `offset_pair`
// and `base_address` exist.
struct RangeItem {
  enum Kind : std::uint8_t {
    base_addressx = 1,
    startx_endx,
    startx_length,
    offset_pair,
    base_address,
    start_end,
    start_length,
  };
  Kind kind = offset_pair;
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};

// Holds the value itself. The assembler puts it wherever the form says that it is stored.
struct AttributeValue {
  At name = At::name;
  Form form = Form::udata;
  std::uint64_t number = 0;
  std::string text{};  // a string, a block, or the label that a reference leads to
  std::vector<RangeItem> ranges{};
  bool indirect = false;
};

class EntryTree {
 public:
  explicit EntryTree(Tag tag) : tag_(tag) {}

  EntryTree& with(AttributeValue value) {
    attributes_.push_back(std::move(value));
    return *this;
  }
  EntryTree& number(At at, std::uint64_t value, Form form = Form::udata) {
    return with({.name = at, .form = form, .number = value});
  }
  EntryTree& text(At at, std::string value, Form form = Form::strp) {
    return with({.name = at, .form = form, .text = std::move(value)});
  }
  EntryTree& refer(At at, std::string label, Form form = Form::ref4) {
    return text(at, std::move(label), form);
  }
  EntryTree& flag(At at) { return number(at, 1, Form::flag_present); }
  EntryTree& name(std::string value) { return text(At::name, std::move(value)); }
  EntryTree& language(Language value) {
    return number(At::language, static_cast<std::uint64_t>(value));
  }
  EntryTree& code(std::uint64_t begin, std::uint64_t end, Form form = Form::addr) {
    return number(At::low_pc, begin, form).number(At::high_pc, end - begin);
  }
  EntryTree& ranges(std::vector<RangeItem> items, Form form = Form::sec_offset) {
    return with({.name = At::ranges, .form = form, .ranges = std::move(items)});
  }
  EntryTree& declared_at(std::uint64_t file, std::uint64_t line) {
    return number(At::decl_file, file).number(At::decl_line, line);
  }
  EntryTree& called_at(std::uint64_t file, std::uint64_t line) {
    return number(At::call_file, file).number(At::call_line, line);
  }
  EntryTree& sibling(Form form = Form::ref4) { return refer(At::sibling, "", form); }

  // Names this entry for references from any unit.
  EntryTree& label(std::string value) {
    label_ = std::move(value);
    return *this;
  }
  EntryTree& children(std::vector<EntryTree> entries) {
    children_ = std::move(entries);
    return *this;
  }

 private:
  friend class UnitAssembler;

  Tag tag_;
  std::string label_;
  std::vector<AttributeValue> attributes_;
  std::vector<EntryTree> children_;
};

inline EntryTree entry(Tag tag) { return EntryTree(tag); }
inline EntryTree compile_unit() { return entry(Tag::compile_unit); }
inline EntryTree subprogram(std::string name) {
  return entry(Tag::subprogram).name(std::move(name));
}
inline EntryTree inlined(std::string name) {
  return entry(Tag::inlined_subroutine).name(std::move(name));
}

// The root gets its line table's offset and DWARF 5's bases after its own attributes.
struct UnitTree {
  EntryTree root = compile_unit();
  std::optional<LineTable> lines{};
  std::vector<CodeRange> aranges{};
  unsigned version = 5;
  unsigned offset_size = 4;
  // Each entry has an abbreviation of its own, with the codes counting like this.
  std::int64_t first_code = 1;
  std::int64_t code_step = 1;
};

}  // namespace dverg::test
