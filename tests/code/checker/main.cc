// Steps through a program, and holds each of its own instructions against the flow graph of its
// function: the way that it took must be an edge, and the registers that changed must be those that
// it is said to write, with the values that its operation gives. Prints each fault, then the
// counts.
#include <deque>
#include <filesystem>
#include <iostream>
#include <map>

#include "module/function_flow.h"
#include "module/module.h"
#include "unwind/stepper/process.h"
#include "unwind/stepper/tracee.h"

namespace dverg::test {
namespace {

using code::Instruction;
using code::Operand;
using code::Operation;

std::uint64_t value_of(const Registers& registers, unsigned number) {
  return registers.get(number).value_or(0);
}

std::uint64_t low_bytes(std::uint64_t value, unsigned size) {
  return size >= 8 ? value : value & ((std::uint64_t{1} << (8 * size)) - 1);
}

// What the destination register should hold afterwards, where the description says.
std::optional<std::uint64_t> predict(const Instruction& one, const Registers& before,
                                     const Process& process, std::uint64_t bias) {
  const code::MemoryOperand& memory = one.memory[0];
  if (!one.destination.is_register() || one.destination.size < 4 ||
      memory.segment != code::MemoryOperand::Segment::none)
    return std::nullopt;
  const std::uint64_t address = memory.displacement + (memory.is_relative ? bias : 0) +
                                value_of(before, memory.base) +
                                (value_of(before, memory.index) * memory.scale);
  if (one.operation == Operation::address) return address;
  std::uint64_t source = one.constant;
  if (one.source.is_register()) {
    source = low_bytes(value_of(before, one.source.number), one.source.size);
  } else if (one.source.is_memory() && one.source.size <= 8) {
    source = process.number_at(address, one.source.size);
  } else if (one.source.kind != Operand::Kind::constant) {
    return std::nullopt;
  }
  const std::uint64_t old = value_of(before, one.destination.number);
  const unsigned unused = 64 - (8 * one.source.size);
  switch (one.operation) {
    case Operation::move:
    case Operation::exchange:
      return source;
    case Operation::move_signed:
      return static_cast<std::int64_t>(source << unused) >> unused;
    case Operation::add:
      return old + source;
    case Operation::subtract:
      return old - source;
    case Operation::multiply:
      return source * one.constant;
    case Operation::bit_and:
      return old & source;
    case Operation::bit_or:
      return old | source;
    case Operation::compare:
      return old;
    default:
      return std::nullopt;
  }
}

bool leads(const code::FlowGraph& graph, std::uint32_t from, std::uint32_t to) {
  const code::Block& block = graph.blocks()[graph.block_of(from)];
  if (from + 1 != block.end) return to == from + 1;
  return std::ranges::any_of(block.successors,
                             [&](code::BlockId id) { return graph.blocks()[id].first == to; });
}

class Checker {
 public:
  Checker(const module::Module& module, const Process& process, std::uint64_t bias)
      : module_(module), process_(process), bias_(bias) {}

  void before(const Registers& now) {
    const std::uint64_t address = now.program_counter().value_or(0) - bias_;
    const code::FlowGraph* graph = graph_at(address);
    const std::optional index = graph != nullptr ? graph->index_of(address) : std::nullopt;
    check_registers(now);
    last_ = nullptr;
    if (graph == nullptr) return;
    if (!index) {
      complain(address, "is no instruction");
      return;
    }
    check_way(*graph, *index);
    last_ = &graph->instructions()[*index];
    before_ = now;
    expected_ = predict(*last_, now, process_, bias_);
  }

  void report() const {
    for (const auto& [name, count] : counts_) std::cout << name << ' ' << count << '\n';
  }

 private:
  const code::FlowGraph* graph_at(std::uint64_t address) {
    if (!module_.code().holds(address) || module_.symbols().is_among_stubs(address)) return nullptr;
    for (const code::FlowGraph& graph : graphs_) {
      if (graph.index_holding(address)) return &graph;
    }
    std::optional graph = module_.flow().at(address);
    return graph ? &graphs_.emplace_front(std::move(*graph)) : nullptr;
  }

  void complain(std::uint64_t address, std::string_view what) {
    std::cerr << process_.describe(address + bias_) << ' ' << what << '\n';
    ++counts_["faults"];
  }

  void check_registers(const Registers& now) {
    if (last_ == nullptr) return;
    for (code::Register number = 0; number < 16; ++number) {
      if (before_.get(number) != now.get(number) && (last_->written & code::only(number)) == 0)
        complain(last_->address, "changed a register that it is not said to write");
    }
    if (!expected_) return;
    ++counts_["values"];
    if (low_bytes(*expected_ ^ value_of(now, last_->destination.number), last_->destination.size) !=
        0)
      complain(last_->address, "gave another value");
  }

  // The programs do not recurse, so a function's last instruction is that of this call of it.
  void check_way(const code::FlowGraph& graph, std::uint32_t index) {
    const std::uint64_t address = graph.instructions()[index].address;
    const auto [visit, is_first] = visits_.try_emplace(&graph, index);
    const std::uint32_t from = std::exchange(visit->second, index);
    if (is_first || index == graph.blocks()[graph.entry()].first) return;
    const Instruction& previous = graph.instructions()[from];
    if (previous.is_repeated && from == index) return;
    if (!leads(graph, from, index)) complain(address, "was reached by no edge");
    if (previous.flow == code::Flow::indirect_jump)
      ++counts_[graph.blocks()[graph.block_of(from)].has_unknown_exit ? "guessed" : "tables"];
    if (previous.is_call() && address != previous.end()) ++counts_["landings"];
  }

  const module::Module& module_;
  const Process& process_;
  std::uint64_t bias_;
  std::deque<code::FlowGraph> graphs_;
  std::map<const code::FlowGraph*, std::uint32_t> visits_;
  std::map<std::string, unsigned> counts_;
  const Instruction* last_ = nullptr;
  Registers before_{Architecture::x86_64};
  std::optional<std::uint64_t> expected_;
};

int run(const std::string& path) {
  const ModuleOptions options{.sysroot = "/nonexistent"};
  const Module program = Module::open(std::filesystem::canonical(path), options);
  const module::Module& module = *program.state();
  const std::unique_ptr tracee = start_natively({path});
  const Process process(tracee->pid(), program, options);
  tracee->run_to(process.entry_point());
  Checker checker(module, process, process.entry_point() - module.binary().entry_point());
  Stop stop;
  for (; stop.kind == Stop::Kind::stepped; stop = tracee->step(0))
    checker.before(tracee->registers(Architecture::x86_64));
  checker.report();
  for (const Error& warning : module.warnings().take()) std::cerr << warning.what() << '\n';
  return stop.kind == Stop::Kind::exited ? stop.number : 2;
}

}  // namespace
}  // namespace dverg::test

int main(int count, char** words) {
  try {
    return count == 2 ? dverg::test::run(words[1]) : 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
