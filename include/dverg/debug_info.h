// A module's DWARF as it is stored: units, their entries, and their line tables.
//
// Ownership: `DebugInfo` keeps its module alive. Units, entries and all views are small values
// that borrow from the module.
// Threads: every method may be called from any thread at any time.
// Errors: methods of `Unit` and `Entry` throw `Error` on damage, which concerns that unit alone.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "dverg/code_range.h"
#include "dverg/dwarf_constants.h"
#include "dverg/export.h"
#include "dverg/line_row.h"
#include "dverg/location.h"
#include "dverg/module.h"

namespace dverg {

namespace dwarf {
class Entry;
struct Value;
class Unit;
}  // namespace dwarf

class Unit;
struct Attribute;

enum class Walk : std::uint8_t { enter, skip_children, stop };

// A debugging information entry.
class DVERG_API Entry {
 public:
  std::uint64_t offset() const { return offset_; }  // in its section
  Unit unit() const;
  Tag tag() const;

  std::vector<Attribute> attributes() const;
  std::optional<Attribute> attribute(At name) const;
  // Also looks in the entries that this one completes (abstract origin, specification).
  std::optional<Attribute> inherited_attribute(At name) const;

  std::string_view name(NameStyle style = NameStyle::bare) const;  // inherited; empty if none
  std::optional<SourceLine> declaration() const;
  std::optional<SourceLine> call_site() const;  // of an inlined call
  std::vector<CodeRange> code_ranges() const;   // without what the linker discarded

  std::vector<Entry> children() const;
  std::optional<Entry> parent() const;
  // Visits this entry (at depth 0) and all below it, parents first.
  void walk(const std::function<Walk(const Entry&, unsigned depth)>& visit) const;
  // The first entry below this one that satisfies the predicate.
  std::optional<Entry> find(const std::function<bool(const Entry&)>& wanted) const;

  bool operator==(const Entry&) const = default;

 private:
  friend class Unit;
  Entry(const module::Module* module, const dwarf::Entry& entry);
  dwarf::Entry decoded() const;
  Attribute resolve(const dwarf::Unit& unit, At name, const dwarf::Value& value) const;

  const module::Module* module_;
  const dwarf::Unit* unit_;
  std::uint64_t offset_;
};

struct Attribute {
  struct Address {
    std::uint64_t value;
  };
  struct SectionOffset {  // of a line program or a list; list indexes are resolved
    std::uint64_t value;
  };
  struct Unresolved {  // lies in an alt file or a type unit that is missing
    std::uint64_t value;
  };
  using Value = std::variant<bool, std::uint64_t, std::int64_t, Address, SectionOffset,
                             std::string_view, std::span<const std::uint8_t>, Entry, Unresolved>;

  At name;
  Form form;
  Value value;
};

class DVERG_API Unit {
 public:
  std::uint64_t offset() const;  // in .debug_info, or in .debug_types
  std::uint64_t size() const;
  unsigned version() const;
  unsigned address_size() const;
  bool is_dwarf64() const;
  UnitType type() const;

  // The root of the entries. For split DWARF it lies in the .dwo or .dwp file, if that is found.
  Entry root() const;

  std::string_view name() const;
  std::string_view directory() const;
  std::string_view producer() const;
  std::optional<Language> language() const;
  std::vector<CodeRange> code_ranges() const;

  // Indexed by `LineRow::file`. Before DWARF 5 there is no file 0, and that path is empty.
  std::vector<std::string_view> source_files() const;
  std::vector<LineRow> line_rows() const;  // without what the linker discarded
  void for_each_line_row(const std::function<void(const LineRow&)>& visit) const;  // the same rows

  std::vector<Entry> functions() const;      // those that have code
  std::vector<Entry> inlined_calls() const;  // those that have code, callers first
  // The function that the source calls its main program: C's `main`, Fortran's PROGRAM.
  std::optional<Entry> main_program() const;

 private:
  friend class DebugInfo;
  friend class Entry;
  Unit(const module::Module* module, const dwarf::Unit* unit) : module_(module), unit_(unit) {}

  const module::Module* module_;
  const dwarf::Unit* unit_;
};

class DVERG_API DebugInfo {
 public:
  explicit DebugInfo(Module module) : module_(std::move(module)) {}

  // In file order. A unit whose start is damaged is left out, with a warning in the module.
  std::vector<Unit> units() const;
  // The unit that describes the code at this address.
  std::optional<Unit> unit_at(std::uint64_t address) const;

 private:
  Module module_;
};

}  // namespace dverg
