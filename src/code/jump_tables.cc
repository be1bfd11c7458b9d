#include "code/jump_tables.h"

#include <algorithm>

#include "base/limits.h"

namespace dverg::code {
namespace {

// How far before its jump a table is read, at most.
constexpr std::uint32_t reach = 24;

std::optional<std::uint64_t> loaded_address(const Instruction& instruction) {
  if (!instruction.destination.is_register()) return std::nullopt;
  if (instruction.operation == Operation::address && instruction.memory[0].is_relative)
    return instruction.memory[0].displacement;
  if (instruction.operation == Operation::move &&
      instruction.source.kind == Operand::Kind::constant)
    return instruction.constant;
  return std::nullopt;
}

template <typename Number>
void sort_distinct(std::vector<Number>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
}

}  // namespace

JumpTables::JumpTables(const elf::File& binary, const FlowGraph& graph)
    : binary_(&binary), graph_(&graph), instructions_(graph.instructions()) {
  for (const Instruction& instruction : instructions_) {
    if (const std::optional address = loaded_address(instruction)) {
      mentioned_.push_back(*address);
      if (instruction.operation == Operation::address)
        loaded_[instruction.destination.number].push_back(*address);
    } else if (instruction.memory[0].size != 0 && instruction.memory[0].base == no_register) {
      mentioned_.push_back(instruction.memory[0].displacement);
    }
  }
  sort_distinct(mentioned_);
  for (std::vector<std::uint64_t>& addresses : loaded_) sort_distinct(addresses);
}

std::optional<std::uint32_t> JumpTables::writer_before(std::uint32_t instruction,
                                                       Register number) const {
  for (std::uint32_t distance = 1; distance <= std::min(instruction, reach); ++distance) {
    const std::uint32_t at = instruction - distance;
    if (!instructions_[at].may_go_on()) break;
    if ((instructions_[at].written & only(number)) != 0) return at;
  }
  return std::nullopt;
}

// A loop keeps its table's address in a register, which was set somewhere before it.
std::vector<std::uint64_t> JumpTables::constants_in(std::uint32_t instruction,
                                                    Register number) const {
  const std::optional writer = writer_before(instruction, number);
  if (!writer) return loaded_[number];
  const Instruction& one = instructions_[*writer];
  if (const std::optional address = loaded_address(one)) return {*address};
  if (one.operation == Operation::move && one.source.is_register())
    return loaded_[one.source.number];
  return {};
}

void JumpTables::read_table(std::uint64_t address, Entries entries,
                            std::vector<std::uint32_t>& targets) {
  const auto [known, is_new] = tables_.try_emplace({address, entries});
  if (is_new) {
    const Bytes bytes = binary_->contents_at(address);
    const auto next = std::ranges::upper_bound(mentioned_, address);
    const std::size_t step = entries == Entries::addresses ? 8 : 4;
    const std::uint64_t size = std::min({std::uint64_t{bytes.size()}, limits::jump_table * step,
                                         next != mentioned_.end() ? *next - address : UINT64_MAX});
    for (std::size_t at = 0; at + step <= size; at += step) {
      const std::uint64_t target = entries == Entries::addresses
                                       ? load<std::uint64_t>(&bytes[at], binary_->order())
                                       : address + load<std::int32_t>(&bytes[at], binary_->order());
      if (const std::optional index = graph_->index_of(target)) {
        known->second.push_back(*index);
      } else if (const std::optional last = graph_->index_holding(target - 1);
                 !last || instructions_[*last].end() != target) {
        break;  // A case that cannot occur may lead to the very end of the code.
      }
    }
    sort_distinct(known->second);
  }
  targets.insert(targets.end(), known->second.begin(), known->second.end());
}

void JumpTables::read_tables_at(std::uint32_t instruction, Jump& jump) {
  const MemoryOperand& memory = instructions_[instruction].memory[0];
  if (memory.index == no_register || memory.scale != 8) return;
  jump.table_read = instruction;
  const std::vector<std::uint64_t> bases = memory.base == no_register
                                               ? std::vector<std::uint64_t>{0}
                                               : constants_in(instruction, memory.base);
  for (const std::uint64_t base : bases)
    read_table(base + memory.displacement, Entries::addresses, jump.targets);
}

JumpTables::Jump JumpTables::explain(std::uint32_t jump) {
  Jump result;
  std::optional<std::uint32_t> at = jump;
  Operand source = instructions_[jump].source;
  while (at && source.is_register()) {
    at = writer_before(*at, source.number);
    if (!at || instructions_[*at].operation != Operation::move) break;
    source = instructions_[*at].source;
  }
  if (!at) return result;
  const Instruction& maker = instructions_[*at];
  if (source.is_memory()) {
    read_tables_at(*at, result);
  } else if (maker.operation == Operation::add && maker.source.is_register() &&
             maker.destination.is_register()) {
    // Position-independent code adds the table's address to its entry.
    for (const Register number : {maker.source.number, maker.destination.number}) {
      for (const std::uint64_t table : constants_in(*at, number))
        read_table(table, Entries::distances, result.targets);
      std::optional read = writer_before(*at, number);
      if (read && instructions_[*read].operation == Operation::move_signed &&
          instructions_[*read].source.is_register())
        read = writer_before(*read, instructions_[*read].source.number);
      if (read && instructions_[*read].source.is_memory()) result.table_read = read;
    }
  }
  sort_distinct(result.targets);
  if (result.targets.empty()) result.table_read.reset();
  return result;
}

std::vector<std::uint32_t> JumpTables::labels() {
  std::vector<std::uint32_t> found;
  for (const std::uint64_t address : mentioned_) {
    if (const std::optional index = graph_->index_of(address)) {
      found.push_back(*index);
    } else {
      read_table(address, Entries::addresses, found);
    }
  }
  sort_distinct(found);
  return found;
}

}  // namespace dverg::code
