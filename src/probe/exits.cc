#include "probe/exits.h"

#include <algorithm>
#include <deque>

#include "base/format.h"
#include "dwarf/frame_program.h"
#include "module/function_flow.h"
#include "probe/target.h"

namespace dverg::probe {
namespace {

using code::Flow;
using code::FlowGraph;
using code::Instruction;

// Each costs a trap for all of its callers.
constexpr std::size_t most_followed_functions = 32;

class ExitFinder {
 public:
  ExitFinder(const module::Module& module, std::uint64_t entry) : module_(&module), entry_(entry) {}

  Exits find() {
    if (!follow(entry_)) throw Refusal("has code that cannot be decoded, to find its returns");
    for (; current_ < graphs_.size(); ++current_) {
      const FlowGraph& graph = graphs_[current_];
      for (const code::BlockId block : graph.reverse_postorder())
        add_end(graph, graph.blocks()[block]);
    }
    return std::move(exits_);
  }

 private:
  // Whether the exits of the code at this address will be found.
  bool follow(std::uint64_t address) {
    if (std::ranges::any_of(
            graphs_, [&](const FlowGraph& one) { return one.index_holding(address).has_value(); }))
      return true;
    const bool is_stub =
        std::ranges::any_of(module_->binary().sections(), [&](const elf::Section& one) {
          return one.is_code() && one.holds(address) &&
                 (one.name.starts_with(".plt") || one.name == ".iplt");
        });
    if (is_stub || graphs_.size() == most_followed_functions) return false;
    std::optional<FlowGraph> graph = module_->flow().at(address);
    if (graph) graphs_.push_back(std::move(*graph));
    return graph.has_value();
  }

  void add_end(const FlowGraph& graph, const code::Block& block) {
    const Instruction& last = graph.instructions(block).back();
    if (last.flow == Flow::return_) {
      exits_.found.push_back({last.address, current_ != 0});
    } else if (last.flow == Flow::jump) {
      if (!follow(last.target()) && !has_frame_at(last.address)) add_tail_call(last);
    } else if (last.flow == Flow::branch) {
      if (!follow(last.target())) exits_.doubtful.push_back(last.address);
    } else if (block.has_unknown_exit && !has_frame_at(last.address)) {
      // In a function that never has a frame, a computed goto looks the same.
      const auto is_framed = [&](code::BlockId id) {
        return has_frame_at(graph.instructions(graph.blocks()[id]).front().address);
      };
      if (last.memory[0].is_relative || std::ranges::all_of(block.successors, is_framed)) {
        add_tail_call(last);
      } else {
        exits_.doubtful.push_back(last.address);
      }
    }
    // Assembly may run on into the next function.
    if (last.may_go_on() && !last.is_call() && !follow(last.end()))
      exits_.doubtful.push_back(last.address);
  }

  void add_tail_call(const Instruction& jump) {
    const std::string_view name = module_->flow().callee_name(jump);
    exits_.found.push_back(
        {jump.address, current_ != 0,
         name.empty() ? "left to a tail call"
                      : format("left to a tail call of {}", module_->names().demangled(name))});
  }

  CfaRule rule_at(std::uint64_t address) const {
    CfaRule rule;
    module_->warnings().guard([&] {
      dwarf::FrameProgram program;
      if (const std::optional entry = module_->call_frames().find(address))
        rule = program.row_at(*entry, address).cfa;
    });
    return rule;
  }

  bool has_frame_at(std::uint64_t address) const {
    const CfaRule start = rule_at(entry_);
    const CfaRule now = rule_at(address);
    return now.kind != start.kind || now.base != start.base || now.offset != start.offset;
  }

  const module::Module* module_;
  std::uint64_t entry_;
  std::deque<FlowGraph> graphs_;  // the function's own comes first
  std::size_t current_ = 0;
  Exits exits_;
};

}  // namespace

Exits find_exits(const module::Module& module, std::uint64_t entry) {
  return ExitFinder(module, entry).find();
}

}  // namespace dverg::probe
