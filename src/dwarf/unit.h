// A unit is what one compilation left: a tree of entries, and a line table. Values in its entries
// are offsets and indexes that only the unit can resolve. Its tables are built on first use.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/lazy.h"
#include "dwarf/abbreviations.h"
#include "dwarf/context.h"
#include "dwarf/unit_header.h"

namespace dverg::dwarf {

class Entry;
class FunctionIndex;
class LineIndex;
class LineProgram;
class ScopeIndex;

class Unit {
 public:
  Unit(const File& file, const UnitHeader& header);
  ~Unit();

  const File& file() const { return *file_; }
  const Context& context() const { return *context_; }
  const UnitHeader& header() const { return header_; }
  Encoding encoding() const { return header_.encoding; }
  const AbbreviationTable& abbreviations() const { return abbreviations_; }
  const Region& section(SectionId id) const { return (*sections_)[id]; }
  const Region& region() const { return *region_; }
  Bytes bytes() const { return bytes_; }  // header included

  Entry root() const;
  // The offset counts from the start of the unit.
  Entry entry_at(std::uint64_t offset) const;

  std::string_view name() const { return root_string(root_.name, &Root::name); }
  std::string_view directory() const { return root_string(root_.directory, &Root::directory); }
  std::string_view producer() const { return root_string(root_.producer, &Root::producer); }
  std::optional<Language> language() const { return language_; }

  // Split DWARF leaves a skeleton in the binary, with the addresses and the line table, and puts
  // the entries in a split unit in another file.
  std::optional<std::uint64_t> split_id() const { return split_id_; }
  // The split unit of a skeleton, if it is found. Otherwise this unit.
  const Unit& full() const;
  // The skeleton of a split unit, if it was reached through one. Otherwise this unit.
  const Unit& skeleton() const { return *skeleton_.load(std::memory_order_acquire); }

  // Each of these throws `Error` if the value's form is of another class. What lies in a missing
  // alt file or type unit is empty.
  std::string_view string(const Value& value) const;
  std::uint64_t address(const Value& value) const;
  std::optional<Entry> reference(const Value& value) const;
  // In .debug_ranges or .debug_rnglists, and in .debug_loc or .debug_loclists.
  std::uint64_t range_list_offset(const Value& value) const;
  std::uint64_t location_list_offset(const Value& value) const;

  std::uint64_t indexed_address(std::uint64_t index) const;
  // What range and location lists count from.
  std::uint64_t base_address() const;

  // Null if the unit has no line table.
  const LineProgram* line_program() const;
  const LineIndex& line_index() const;
  const FunctionIndex& function_index() const;
  const ScopeIndex& scope_index() const;

 private:
  struct Root {
    Value name, directory, producer, low_pc, line_program, split_path;
  };
  // Where this unit's part of each section starts.
  struct Bases {
    std::uint64_t string_offsets = 0;
    std::uint64_t addresses = 0;
    std::uint64_t range_lists = 0;
    std::uint64_t location_lists = 0;
    std::uint64_t split_ranges = 0;  // of a DWARF 4 skeleton, for its split unit
  };
  struct Tables;

  void read_root();
  std::uint64_t part_start(SectionId id) const;
  std::string_view root_string(const Value& own, Value Root::* field) const;
  std::uint64_t read_table(SectionId id, std::uint64_t base, std::uint64_t index,
                           unsigned size) const;
  [[noreturn]] void fail_form(const Value& value, std::string_view expected) const;

  const File* file_;
  const Context* context_;
  const Sections* sections_;
  const Region* region_;
  UnitHeader header_;
  Bytes bytes_;
  AbbreviationTable abbreviations_;
  Root root_;
  Bases bases_;
  std::optional<Language> language_;
  std::optional<std::uint64_t> split_id_;
  mutable std::atomic<const Unit*> skeleton_ = this;
  std::unique_ptr<Tables> tables_;
};

}  // namespace dverg::dwarf
