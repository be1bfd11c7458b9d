#include "profile/blame.h"

#include <algorithm>

namespace dverg::profile {
namespace {

using code::Flow;
using code::Operation;

// A way into a block is left out if another's block has this many times its samples, plus one.
constexpr std::uint64_t rarity = 10;

SampleKind kind_of(AccessKind kind) {
  static_assert(static_cast<int>(AccessKind::unknown) == static_cast<int>(SampleKind::unknown));
  return static_cast<SampleKind>(kind);
}

// A comparison, or simple arithmetic in a register, completes as one with the branch after it.
bool fuses_with_branch(const code::Instruction& one) {
  if (one.memory[0].is_written || one.is_floating) return false;
  const bool is_test = one.operation == Operation::other && one.written == 0 &&
                       one.destination.kind != code::Operand::Kind::vector;
  return is_test || one.operation == Operation::compare || one.operation == Operation::add ||
         one.operation == Operation::subtract || one.operation == Operation::bit_and;
}

}  // namespace

Blamer::Blamer(const access::Surveyed& function)
    : graph_(&function.graph),
      answers_(function.answers),
      block_samples_(function.graph.blocks().size()) {}

// Those on a block's first instruction are about some other block.
void Blamer::count(std::uint32_t instruction, std::uint64_t samples) {
  const code::BlockId block = graph_->block_of(instruction);
  if (graph_->blocks()[block].first != instruction) block_samples_[block] += samples;
}

std::span<const access::Answer> Blamer::answers(std::uint32_t first, std::uint32_t end) const {
  const auto bound = [&](std::uint32_t index) {
    return std::ranges::lower_bound(answers_, index, {}, &access::Answer::instruction);
  };
  return {bound(first), bound(end)};
}

std::span<const access::Answer> Blamer::beside(std::uint32_t instruction) const {
  const code::Block& block = graph_->blocks()[graph_->block_of(instruction)];
  return answers(block.first, block.end);
}

Blame Blamer::exactly(std::uint32_t instruction) const {
  const code::Instruction& one = graph_->instructions()[instruction];
  if (const std::span own = answers(instruction, instruction + 1); !own.empty()) {
    // Of a copy, the load: stores are buffered.
    const access::Answer& answer =
        one.memory[own.front().operand].is_read ? own.front() : own.back();
    return {kind_of(answer.kind), instruction, &answer};
  }
  if (!one.accesses().empty() || !one.is_valid) return {SampleKind::unknown, instruction};
  if (one.is_call() || one.flow == Flow::return_) return {SampleKind::call, instruction};
  const bool moves_stack = one.operation == Operation::push || one.operation == Operation::pop ||
                           one.operation == Operation::leave;
  return {moves_stack ? SampleKind::stack : SampleKind::no_memory_access, instruction};
}

Blame Blamer::having_run(std::uint32_t instruction) const {
  const std::span all = graph_->instructions();
  // What ran last was the callee's return, whatever the call itself read.
  if (all[instruction].is_call()) return {SampleKind::call, instruction};
  const bool is_fused = all[instruction].flow == Flow::branch &&
                        graph_->blocks()[graph_->block_of(instruction)].first != instruction &&
                        fuses_with_branch(all[instruction - 1]);
  return exactly(is_fused ? instruction - 1 : instruction);
}

Blame Blamer::before_block(code::BlockId id) const {
  const std::span blocks = graph_->blocks();
  struct Way {
    Blame blame;
    std::uint64_t samples;
  };
  absl::InlinedVector<Way, 4> ways;
  if (id == graph_->entry()) ways.push_back({{SampleKind::call, blocks[id].first}, 0});
  for (const code::BlockId from : blocks[id].predecessors) {
    if (blocks[from].is_reachable || !blocks[id].is_reachable)
      ways.push_back({having_run(blocks[from].end - 1), block_samples_[from]});
  }
  if (ways.empty()) return {SampleKind::ambiguous, blocks[id].first};

  const Way& busiest = *std::ranges::max_element(ways, {}, &Way::samples);
  const auto agrees = [&](const Way& way) {
    if (&way == &busiest || (way.samples + 1) * rarity <= busiest.samples) return true;
    // Two accesses of one field would still be two lines of source.
    return way.blame.kind == busiest.blame.kind && way.blame.kind > SampleKind::variable;
  };
  if (!std::ranges::all_of(ways, agrees)) return {SampleKind::ambiguous, blocks[id].first};
  Blame blame = busiest.blame;
  blame.is_only_way = ways.size() == 1;
  return blame;
}

Blame Blamer::before(std::uint32_t instruction) const {
  // It can be interrupted between its steps.
  if (graph_->instructions()[instruction].is_repeated) return exactly(instruction);
  const code::BlockId block = graph_->block_of(instruction);
  return graph_->blocks()[block].first == instruction ? before_block(block)
                                                      : having_run(instruction - 1);
}

}  // namespace dverg::profile
