// Where a jump through a table can lead: that of a switch, or of a computed goto.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/hash_map.h"
#include "code/flow_graph.h"

namespace dverg::code {

// It borrows what it is given. Instructions are named by their indexes.
class JumpTables {
 public:
  struct Jump {
    std::vector<std::uint32_t> targets{};  // empty if no table explains it
    std::optional<std::uint32_t> table_read{};
  };

  JumpTables(const elf::File& binary, const FlowGraph& graph);

  Jump explain(std::uint32_t jump);
  // Those whose addresses the function takes, directly or in a table.
  std::vector<std::uint32_t> labels();

 private:
  enum class Entries : std::uint8_t { addresses, distances };

  std::optional<std::uint32_t> writer_before(std::uint32_t instruction, Register number) const;
  std::vector<std::uint64_t> constants_in(std::uint32_t instruction, Register number) const;
  void read_tables_at(std::uint32_t instruction, Jump& jump);
  void read_table(std::uint64_t address, Entries entries, std::vector<std::uint32_t>& targets);

  const elf::File* binary_;
  const FlowGraph* graph_;
  std::span<const Instruction> instructions_;
  std::vector<std::uint64_t> mentioned_;  // addresses, sorted; a table ends before the next
  std::array<std::vector<std::uint64_t>, 32> loaded_;  // the addresses that each register is given
  HashMap<std::pair<std::uint64_t, Entries>, std::vector<std::uint32_t>> tables_;
};

}  // namespace dverg::code
