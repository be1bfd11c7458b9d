#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "dwarf/entry.h"
#include "dwarf/file.h"

namespace dverg::dwarf {

// Empty unless the variable's location is just an address.
std::optional<std::uint64_t> fixed_address(const Entry& variable);
bool is_thread_local(const Entry& variable);

// The variables of all units, or of one, that have a fixed address or thread-local offset.
class VariableIndex {
 public:
  explicit VariableIndex(const File& file);
  explicit VariableIndex(const Unit& unit);

  struct Variable {
    std::uint64_t address;
    const Unit* unit;
    std::uint32_t offset;

    Entry entry() const { return unit->entry_at(offset); }
  };

  std::optional<Entry> starting_at(std::uint64_t address) const;
  // All that start at the highest address that is not above this one.
  std::span<const Variable> last_starting_by(std::uint64_t address) const;
  // The same, for an offset in the module's thread-local block.
  std::span<const Variable> last_thread_local_by(std::uint64_t offset) const;

  std::size_t memory_use() const {
    return (by_address_.capacity() + thread_locals_.capacity()) * sizeof(Variable);
  }

 private:
  VariableIndex() = default;
  void gather(const Unit& unit);
  void sort();

  std::vector<Variable> by_address_;
  std::vector<Variable> thread_locals_;
};

}  // namespace dverg::dwarf
