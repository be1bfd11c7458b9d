// What a function's debug info states: which objects its registers point into at each instruction,
// which objects lie in its frame, and what its calls call.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "access/outside.h"
#include "base/hash_map.h"
#include "code/flow_graph.h"
#include "dwarf/location_list.h"
#include "dwarf/operation.h"
#include "dwarf/ranges.h"

namespace dverg::access {

inline constexpr code::Register register_count = 16;

// A register holds the address of an object of the shape, plus the offset.
struct Claim {
  ShapeId shape = 0;
  std::int32_t offset = 0;

  bool operator==(const Claim&) const = default;
};

// All that is claimed of one register at one instruction, without objects that lie within others.
using Statement = absl::InlinedVector<Claim, 2>;

struct FrameObject {
  // Where two disagree about a place, the earlier kind is believed.
  enum class Kind : std::uint8_t {
    in_use,  // a record that a pointer of the very code that is running points to
    variable,
    temporary,  // it has no name, but a pointer to it has
    home,       // where a large variable is, at other instructions of its scope
    spill,      // a variable that is only there for a while
  };

  std::uint32_t first = 0;  // instructions
  std::uint32_t end = 0;
  std::int32_t offset = 0;  // from the base, or without one from the call frame address
  code::Register base = code::no_register;
  Kind kind = Kind::variable;
  ShapeId shape = 0;
  std::string_view name{};
  std::uint32_t anchor = 0;  // of a home, an instruction at which the base is as stated
  // Of a local: its function or inlined copy, and the line that declares it.
  std::uint32_t owner = 0;
  std::uint64_t line = 0;
};

// For one thread. It borrows what it is given.
class Locals {
 public:
  // A row has the id of each register's statement; 0 for none.
  using Row = std::array<std::uint16_t, register_count>;

  // The function may be null.
  Locals(const dwarf::Entry* function, const code::FlowGraph& graph, const Abi& abi,
         Shapes& shapes);

  const Row& row(std::uint32_t instruction) const { return rows_[instruction]; }
  const Statement& statement(std::uint32_t id) const { return statements_[id]; }
  std::span<const FrameObject> frame() const { return frame_; }
  // The records that its locals point to, even those that were optimized out.
  std::span<const ShapeId> mentioned() const { return mentioned_; }
  // Whether the instruction is of a call that comes before the variable's declaration. Its room
  // may then be a temporary's.
  bool is_unborn(const FrameObject& object, std::uint32_t instruction) const;
  bool is_anchor(std::uint32_t instruction) const { return anchors_.contains(instruction); }
  // Null if it is not stated.
  const dwarf::Entry* callee(const code::Instruction& call) const;

 private:
  struct Stretch {
    std::uint32_t first;
    std::uint32_t end;
  };
  using Stretches = absl::InlinedVector<Stretch, 2>;
  struct Scope {
    Stretches code;
    std::uint32_t owner = 0;  // as `FrameObject::owner`
  };
  struct InlinedCall {
    std::pair<std::uint32_t, std::uint32_t> owner_and_first;
    std::uint32_t end;
    std::uint64_t line;
  };
  struct Variable;

  void read_frame_base(const dwarf::Entry& function);
  void read_scopes(const dwarf::Entry& function);
  Scope read_scope(const dwarf::Entry& entry, const Scope& outer);
  void read_call(const dwarf::Entry& call);
  void read_variable(const dwarf::Entry& entry, const Scope& scope, bool is_given);
  void read_piece(const Variable& variable, std::span<const dwarf::Operation> operations,
                  std::int64_t start, bool is_whole, Stretch stretch);
  void place(const Variable& variable, FrameObject object);
  Stretch stretch_of(std::uint64_t begin, std::uint64_t end) const;
  void claim(std::uint64_t number, Claim claim, Stretch stretch);
  std::uint16_t with(std::uint16_t statement, Claim claim);

  const code::FlowGraph* graph_;
  const Abi* abi_;
  Shapes* shapes_;
  // What DW_OP_fbreg counts from. Empty if that is not understood.
  std::optional<std::pair<code::Register, std::int64_t>> frame_base_;
  std::vector<Row> rows_;
  std::vector<Statement> statements_{1};
  HashMap<std::tuple<std::uint16_t, ShapeId, std::int32_t>, std::uint16_t> extended_;
  std::vector<FrameObject> frame_;
  HashSet<std::uint32_t> anchors_;
  std::vector<InlinedCall> inlined_calls_;  // sorted
  std::uint32_t inlined_copies_ = 0;
  std::vector<dwarf::Range> ranges_;  // scratch
  std::vector<ShapeId> mentioned_;
  HashMap<std::uint64_t, dwarf::Entry> callees_;  // by return address
};

}  // namespace dverg::access
