// Where the content of a register or a stack slot comes from, found by walking a function's
// instructions backwards along every path.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <map>
#include <optional>

#include "arch/calling_convention.h"
#include "code/flow_graph.h"
#include "dverg/frame_rules.h"
#include "module/module.h"

namespace dverg::variables {

struct Place {
  enum class Kind : std::uint8_t { register_, slot };

  Kind kind = Kind::register_;
  std::int64_t number = 0;  // DWARF's, or the slot's distance from the frame address

  auto operator<=>(const Place&) const = default;
};

// For one thread. It borrows the module and the graph, whose decoder must describe data. Each
// question is about the instant before the instruction at `address` runs.
class Provenance {
 public:
  // Whether the debug info has the variable in this place before the instruction at this address.
  using IsClaimed = absl::FunctionRef<bool(std::uint64_t address, Place)>;
  enum class Written : std::uint8_t { never, on_some_paths, always };

  Provenance(const module::Module& module, const code::FlowGraph& graph,
             const arch::CallingConvention& convention)
      : module_(&module), graph_(&graph), convention_(&convention) {}

  // Empty unless the unwind info relates the register to the frame address.
  std::optional<Place> slot_at(std::uint64_t address, std::uint64_t base, std::int64_t offset);

  // Of the slot's first byte. It counts as written once anything else may have its address.
  Written written(std::uint64_t address, Place slot);
  // Whether any instruction touches these bytes or takes their address.
  bool may_be_used(Place slot, unsigned size);
  // Whether this stretch of code ends with a store to the slot, and does not touch it before.
  bool is_next_written(std::uint64_t begin, std::uint64_t end, Place slot);
  // Whether on every path the place holds a copy of what the variable was at the function's entry.
  bool holds_argument(std::uint64_t address, Place place, unsigned size, IsClaimed is_claimed);
  // Whether on every path it holds a copy of what was the variable before that path joined others.
  bool holds_on_all_paths(std::uint64_t address, Place place, unsigned size, IsClaimed is_claimed);

 private:
  struct Trail;
  struct Effect;
  enum class Step : std::uint8_t { go_on, stop, fail };

  bool walk(std::uint64_t address, Trail start,
            absl::FunctionRef<Step(const code::Instruction&, Trail&)> step_over,
            absl::FunctionRef<bool(const Trail&)> may_reach_entry);
  Effect effect_of(const code::Instruction& instruction, Place place, unsigned size,
                   IsClaimed is_claimed);
  bool may_write(const code::Instruction& instruction, Place slot);
  std::optional<Place> slot_of(const code::Instruction& instruction,
                               const code::MemoryOperand& memory);
  std::optional<Place> source_of(const code::Instruction& instruction, unsigned size);
  const CfaRule& rule_at(std::uint64_t address);

  const module::Module* module_;
  const code::FlowGraph* graph_;
  const arch::CallingConvention* convention_;
  std::map<std::uint64_t, std::pair<std::uint64_t, CfaRule>> rules_;  // by end, with the beginning
};

}  // namespace dverg::variables
