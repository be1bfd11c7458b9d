#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dwarf/entry.h"
#include "dwarf/file.h"

namespace dverg::dwarf {

// Empty unless the variable's location is just an address.
std::optional<std::uint64_t> fixed_address(const Entry& variable);
bool is_thread_local(const Entry& variable);

// The variables of all units, or of one, that have a fixed address.
class VariableIndex {
 public:
  explicit VariableIndex(const File& file);
  explicit VariableIndex(const Unit& unit);

  std::optional<Entry> starting_at(std::uint64_t address) const;
  // All that start at the highest address that is not above this one.
  std::vector<Entry> last_starting_by(std::uint64_t address) const;

 private:
  struct Variable {
    std::uint64_t address;
    const Unit* unit;
    std::uint32_t offset;
  };
  static void gather(const Unit& unit, std::vector<Variable>& found);

  std::vector<Variable> by_address_;
};

}  // namespace dverg::dwarf
