#include "variables/provenance.h"

#include <algorithm>
#include <vector>

#include "base/hash_map.h"
#include "base/limits.h"
#include "dwarf/frame_program.h"
#include "module/function_flow.h"

namespace dverg::variables {

using code::Instruction;
using code::Operation;

struct Provenance::Trail {
  Place place;
  bool was_claimed = false;  // since the last join
};

struct Provenance::Effect {
  bool writes = false;
  std::optional<Place> source{};  // if it is a plain copy
};

namespace {

// Wraps around, as damaged debug info may give any offset.
std::int64_t minus(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) - right);
}

bool overlap(Place one, unsigned one_size, Place other, unsigned other_size) {
  const std::int64_t distance = minus(other.number, one.number);
  return distance < std::int64_t{one_size} && distance > -std::int64_t{other_size};
}

// Whether a callee, or one that it calls in turn, may write the register.
bool may_clobber(const module::Module& module, const Instruction& call, code::RegisterSet bit) {
  constexpr std::size_t most_callees = 16;
  if (!call.has_target()) return true;
  std::vector<std::uint64_t> callees{call.target()};
  for (std::size_t i = 0; i < callees.size(); ++i) {
    const std::optional graph = i < most_callees ? module.flow().at(callees[i]) : std::nullopt;
    if (!graph) return true;
    for (const Instruction& one : graph->instructions()) {
      if ((one.written & bit) != 0 || one.flow == code::Flow::indirect_call ||
          one.flow == code::Flow::indirect_jump) {
        return true;
      }
      if (one.has_target() && !graph->index_of(one.target()) &&
          std::ranges::count(callees, one.target()) == 0) {
        callees.push_back(one.target());
      }
    }
  }
  return false;
}

}  // namespace

const CfaRule& Provenance::rule_at(std::uint64_t address) {
  static const CfaRule undefined;
  const auto find = [&] {
    const auto next = rules_.upper_bound(address);
    return next != rules_.end() && next->second.first <= address ? &next->second.second : nullptr;
  };
  if (const CfaRule* known = find()) return *known;
  if (const std::optional entry = module_->call_frames().find(address)) {
    dwarf::FrameProgram().for_each_row(
        *entry, [&](const dwarf::FrameRow& row) { rules_[row.end] = {row.begin, row.cfa}; });
  }
  const CfaRule* found = find();
  return found != nullptr ? *found : undefined;
}

std::optional<Place> Provenance::slot_at(std::uint64_t address, std::uint64_t base,
                                         std::int64_t offset) {
  const CfaRule& rule = rule_at(address);
  if (rule.kind == CfaRule::Kind::undefined || rule.kind == CfaRule::Kind::expression ||
      rule.base != base) {
    return std::nullopt;
  }
  return Place{Place::Kind::slot, minus(offset, rule.offset)};
}

std::optional<Place> Provenance::slot_of(const Instruction& instruction,
                                         const code::MemoryOperand& memory) {
  if (memory.base == code::no_register) return std::nullopt;
  return slot_at(instruction.address, memory.base, memory.displacement);
}

std::optional<Place> Provenance::source_of(const Instruction& instruction, unsigned size) {
  if (instruction.operation == Operation::pop)
    return slot_at(instruction.address, convention_->stack_pointer, 0);
  const code::Operand& source = instruction.source;
  const bool is_copy = instruction.operation == Operation::move ||
                       instruction.operation == Operation::move_signed ||
                       instruction.operation == Operation::push;
  if (!is_copy || source.size < size) return std::nullopt;
  if (source.is_register()) return Place{Place::Kind::register_, source.number};
  if (!source.is_memory()) return std::nullopt;
  const code::MemoryOperand& memory = instruction.memory.at(source.number);
  return memory.index == code::no_register ? slot_of(instruction, memory) : std::nullopt;
}

Provenance::Effect Provenance::effect_of(const Instruction& instruction, Place place, unsigned size,
                                         IsClaimed is_claimed) {
  if (place.kind == Place::Kind::register_) {
    const code::RegisterSet bit = code::only(static_cast<code::Register>(place.number));
    // gcc knows which registers a callee of the same file leaves alone.
    if (instruction.is_call()) {
      return {(convention_->preserved & bit) == 0 &&
              (!is_claimed(instruction.end(), place) || may_clobber(*module_, instruction, bit))};
    }
    if ((instruction.written & bit) == 0) return {};
    const code::Operand& destination = instruction.destination;
    const bool is_whole = destination.is_register() && code::only(destination.number) == bit;
    return {true, is_whole ? source_of(instruction, size) : std::nullopt};
  }
  const auto store = [&](std::optional<Place> slot, unsigned width) -> Effect {
    if (!slot || !overlap(*slot, width, place, size)) return {};
    return {true, *slot == place ? source_of(instruction, size) : std::nullopt};
  };
  if (instruction.operation == Operation::push) {
    const std::uint8_t word = convention_->word_size;
    return store(slot_at(instruction.address, convention_->stack_pointer, -word), word);
  }
  for (const code::MemoryOperand& memory : instruction.accesses()) {
    if (memory.is_written && memory.index == code::no_register)
      return store(slot_of(instruction, memory), memory.size);
  }
  return {};
}

bool Provenance::may_write(const Instruction& instruction, Place slot) {
  const std::uint8_t stack = convention_->stack_pointer;
  const CfaRule& rule = rule_at(instruction.address);
  if (rule.kind == CfaRule::Kind::undefined || rule.kind == CfaRule::Kind::expression ||
      !instruction.is_valid) {
    return true;
  }
  if (effect_of(instruction, slot, 1, [](std::uint64_t, Place) { return false; }).writes)
    return true;
  // Through a pointer, all that lies above it can be reached.
  const auto reaches = [&](code::Register number, std::int64_t offset) {
    if (number != rule.base) return number == stack;
    return minus(offset, rule.offset) <= slot.number;
  };
  const code::Operand& destination = instruction.destination;
  if (destination.is_register() && destination.number == stack) return false;
  if (instruction.source.is_register() && instruction.operation != Operation::compare) {
    const code::Register source = instruction.source.number;
    const bool links_frame = destination.is_register() && source == stack &&
                             rule_at(instruction.end()).base == destination.number;
    // A copy of the frame pointer is used with offsets below it.
    if (!links_frame && (source == stack || source == rule.base)) return true;
  }
  return std::ranges::any_of(instruction.memory, [&](const code::MemoryOperand& memory) {
    if (!memory.is_written && instruction.operation != Operation::address) return false;
    if (memory.index != code::no_register || memory.is_vague)
      return memory.base == stack || memory.base == rule.base || memory.index == rule.base;
    return (!memory.is_written || memory.base != rule.base) &&
           reaches(memory.base, memory.displacement);
  });
}

// False as soon as one path fails, or if there are too many.
bool Provenance::walk(std::uint64_t address, Trail start,
                      absl::FunctionRef<Step(const Instruction&, Trail&)> step_over,
                      absl::FunctionRef<bool(const Trail&)> may_reach_entry) {
  struct Task {
    code::BlockId block;
    std::uint32_t end;
    Trail trail;
  };
  const std::optional index = graph_->index_holding(address);  // a caller is within its call
  if (!index) return true;
  std::vector<Task> tasks{{graph_->block_of(*index), *index, start}};
  HashSet<std::tuple<code::BlockId, Place::Kind, std::int64_t, bool>> seen;
  while (!tasks.empty()) {
    auto [id, at, trail] = tasks.back();
    tasks.pop_back();
    const code::Block& block = graph_->blocks()[id];
    Step step = Step::go_on;
    while (step == Step::go_on && at > block.first)
      step = step_over(graph_->instructions()[--at], trail);
    if (step == Step::stop) continue;
    if (step == Step::fail || (id == graph_->entry() && !may_reach_entry(trail))) return false;
    const auto is_reachable = [&](code::BlockId one) { return graph_->blocks()[one].is_reachable; };
    if (std::ranges::count_if(block.predecessors, is_reachable) > 1) trail.was_claimed = false;
    for (const code::BlockId before : block.predecessors) {
      if (is_reachable(before) &&
          seen.emplace(before, trail.place.kind, trail.place.number, trail.was_claimed).second)
        tasks.push_back({before, graph_->blocks()[before].end, trail});
    }
    if (seen.size() > limits::provenance_steps) return false;
  }
  return true;
}

Provenance::Written Provenance::written(std::uint64_t address, Place slot) {
  // The caller filled what lies above the frame address, and the call pushed the return address.
  if (slot.number >= -std::int64_t{convention_->word_size}) return Written::always;
  bool is_written = false;
  bool is_unwritten = false;
  const bool is_complete = walk(
      address, {slot},
      [&](const Instruction& instruction, Trail&) {
        if (!may_write(instruction, slot)) return Step::go_on;
        is_written = true;
        return is_unwritten ? Step::fail : Step::stop;  // both are settled
      },
      [&](const Trail&) { return is_unwritten = true; });
  if (!is_complete) return Written::on_some_paths;
  if (!is_unwritten) return Written::always;
  return is_written ? Written::on_some_paths : Written::never;
}

bool Provenance::may_be_used(Place slot, unsigned size) {
  return std::ranges::any_of(graph_->instructions(), [&](const Instruction& instruction) {
    if (instruction.operation == Operation::nothing) return false;
    const std::uint64_t base = rule_at(instruction.address).base;
    if (!slot_at(instruction.address, base, 0)) return true;
    return std::ranges::any_of(instruction.memory, [&](const code::MemoryOperand& memory) {
      const std::optional named = slot_of(instruction, memory);
      return named && (memory.index != code::no_register ||
                       overlap(*named, std::max<unsigned>(memory.size, 1), slot, size));
    });
  });
}

bool Provenance::is_next_written(std::uint64_t begin, std::uint64_t end, Place slot) {
  const std::optional first = graph_->index_of(begin);
  if (!first) return false;
  for (const Instruction& instruction : graph_->instructions().subspan(*first)) {
    for (const code::MemoryOperand& memory : instruction.accesses()) {
      const std::optional touched = slot_of(instruction, memory);
      if (touched && overlap(*touched, memory.size, slot, 1))
        return !memory.is_read && instruction.end() == end;
    }
    if (instruction.end() >= end || !instruction.may_go_on()) break;
  }
  return false;
}

bool Provenance::holds_argument(std::uint64_t address, Place place, unsigned size,
                                IsClaimed is_claimed) {
  const std::uint64_t entry =
      graph_->instructions(graph_->blocks()[graph_->entry()]).front().address;
  return walk(
      address, {place},
      [&](const Instruction& instruction, Trail& trail) {
        const Effect effect = effect_of(instruction, trail.place, size, is_claimed);
        if (effect.writes && !effect.source) return Step::fail;
        trail.place = effect.source.value_or(trail.place);
        return Step::go_on;
      },
      [&](const Trail& trail) { return is_claimed(entry, trail.place); });
}

bool Provenance::holds_on_all_paths(std::uint64_t address, Place place, unsigned size,
                                    IsClaimed is_claimed) {
  // A copy leaves its source equal, and that may get its name only then, if no other path joins.
  const auto is_claimed_after_copy = [&](const Instruction& copy, Place source) {
    const std::optional next = graph_->index_of(copy.end());
    return next && graph_->blocks()[graph_->block_of(*next)].first != *next &&
           is_claimed(copy.end(), source);
  };
  return walk(
      address, {place, true},
      [&](const Instruction& instruction, Trail& trail) {
        const Effect effect = effect_of(instruction, trail.place, size, is_claimed);
        if (effect.writes && !effect.source) return trail.was_claimed ? Step::stop : Step::fail;
        trail.place = effect.source.value_or(trail.place);
        trail.was_claimed = trail.was_claimed || is_claimed(instruction.address, trail.place) ||
                            (effect.source && is_claimed_after_copy(instruction, trail.place));
        return Step::go_on;
      },
      [&](const Trail& trail) {
        // What the caller left in a register that it wants back is none of this function's.
        const auto [kind, number] = trail.place;
        return trail.was_claimed &&
               (kind == Place::Kind::slot ? number >= 0
                                          : (convention_->preserved &
                                             code::only(static_cast<code::Register>(number))) == 0);
      });
}

}  // namespace dverg::variables
