#include "access/solver.h"

namespace dverg::access {
namespace {

using code::Block;
using code::BlockId;

// Each round may type more numbers by their uses, and so what is loaded through them.
constexpr unsigned rounds = 3;
// Until then a block starts afresh from its predecessors, so that an early guess leaves no trace.
constexpr unsigned passes_before_widening = 8;

class Solver {
 public:
  explicit Solver(const Workspace& workspace)
      : with_(workspace), graph_(workspace.graph), stepper_(workspace) {}

  std::vector<Answer> run() {
    std::vector<Answer> answers;
    for (unsigned round = 0; round < rounds; ++round) {
      answers.clear();
      answer(settle(), answers);
      if (!with_.uses.conclude()) break;
    }
    return answers;
  }

 private:
  void join_into(State& state, const State& other, BlockId id) {
    const Moment moment{graph_.blocks()[id].first, other.registers};
    const auto name = static_cast<std::uint32_t>(graph_.instructions().size() + 1 + id);
    for (code::Register number = 0; number < register_count; ++number) {
      Value& value = state.registers[number];
      if (value != other.registers[number])
        value = with_.pointers.join(value, other.registers[number], Value::unknown(name, number),
                                    moment);
    }
    auto theirs = other.slots.begin();
    std::erase_if(state.slots, [&](Slot& slot) {
      while (theirs != other.slots.end() && theirs->offset < slot.offset) ++theirs;
      if (theirs == other.slots.end() || theirs->offset != slot.offset ||
          theirs->frame != slot.frame)
        return true;
      const std::uint32_t place = (static_cast<std::uint32_t>(slot.offset) << 8) | register_count;
      slot.value =
          with_.pointers.join(slot.value, theirs->value, Value::unknown(name, place), moment);
      return false;
    });
  }

  bool ends_with_call(BlockId id) const {
    const Block& block = graph_.blocks()[id];
    std::uint32_t last = block.end - 1;
    while (last > block.first && graph_.instructions()[last].operation == code::Operation::nothing)
      --last;
    return graph_.instructions()[last].is_call();
  }

  // All ways into a block leave the stack equally deep. So a call that would not, never returns.
  bool is_false_return(BlockId before, BlockId id) const {
    const std::uint8_t pointer = with_.program.abi().convention->stack_pointer;
    const Value& own = exits_[before].registers[pointer];
    return std::ranges::any_of(graph_.blocks()[id].predecessors, [&](BlockId other) {
      const Value& theirs = exits_[other].registers[pointer];
      return has_exit_[other] && theirs.offset != own.offset && theirs.id == own.id &&
             State::names_slot(theirs) && ends_with_call(before) && !ends_with_call(other);
    });
  }

  // False if no way into the block has been run yet.
  bool enter(BlockId id, State& state) {
    bool has_state = id == graph_.entry();
    if (has_state) state = stepper_.entry_state();
    // The way into a loop comes first, as its offsets are those of the first pass.
    for (const bool is_back : {false, true}) {
      for (const BlockId before : graph_.blocks()[id].predecessors) {
        if (!has_exit_[before] || (rank_[before] >= rank_[id]) != is_back) continue;
        if (before + 1 == id && is_false_return(before, id)) continue;
        if (std::exchange(has_state, true)) {
          join_into(state, exits_[before], id);
        } else {
          state = exits_[before];
        }
      }
    }
    if (!has_state) return false;
    if (const auto earlier = widened_.find(id); earlier != widened_.end()) {
      join_into(earlier->second, state, id);
      state = earlier->second;
    }
    const auto name = graph_.instructions().size() + 1 + id;
    const auto type = [&](Value& value) {
      if (value.is(Value::Kind::unknown) && value.id == name && value.stride == 1)
        value = with_.uses.typed(value);
    };
    if (graph_.blocks()[id].predecessors.size() > 1) {
      std::ranges::for_each(state.registers, type);
      std::ranges::for_each(state.slots, type, &Slot::value);
    }
    return true;
  }

  // False if it did not.
  bool settle() {
    const std::size_t count = graph_.blocks().size();
    exits_.resize(count);
    has_exit_.assign(count, false);
    rank_.assign(count, UINT32_MAX);
    widened_.clear();
    for (std::uint32_t rank = 0; const BlockId id : graph_.reverse_postorder()) rank_[id] = rank++;
    std::vector<bool> is_due(count, true);
    for (unsigned pass = 0; pass < limits::passes_over_a_function; ++pass) {
      bool goes_back = false;
      for (const BlockId id : graph_.reverse_postorder()) {
        const Block& block = graph_.blocks()[id];
        if (!is_due[id] || block.successors.empty() || !enter(id, state_)) continue;
        is_due[id] = false;
        if (pass >= passes_before_widening && block.predecessors.size() > 1)
          widened_.try_emplace(id, state_);
        stepper_.run(block, state_, nullptr);
        if (has_exit_[id] && state_ == exits_[id]) continue;
        has_exit_[id] = true;
        std::swap(exits_[id], state_);
        for (const BlockId next : block.successors) {
          is_due[next] = true;
          goes_back |= rank_[next] <= rank_[id];
        }
      }
      if (!goes_back) return true;
    }
    return false;
  }

  // A block that nothing is known to lead to still has what the debug info states.
  void answer(bool has_settled, std::vector<Answer>& answers) {
    for (BlockId id = 0; id < graph_.blocks().size(); ++id) {
      if (!has_settled || !enter(id, state_)) {
        const auto name = static_cast<std::uint32_t>(graph_.instructions().size() + 1 + id);
        state_.slots.clear();
        for (code::Register number = 0; number < register_count; ++number)
          state_.registers[number] = Value::unknown(name, number);
        state_.registers[with_.program.abi().convention->stack_pointer] = {
            .id = name, .kind = Value::Kind::frame};
      }
      stepper_.run(graph_.blocks()[id], state_, &answers);
    }
  }

  const Workspace& with_;
  const code::FlowGraph& graph_;
  Stepper stepper_;
  State state_;
  std::vector<State> exits_;
  std::vector<bool> has_exit_;
  std::vector<std::uint32_t> rank_;
  HashMap<BlockId, State> widened_;
};

}  // namespace

std::vector<Answer> solve(const Workspace& workspace) { return Solver(workspace).run(); }

}  // namespace dverg::access
