#include "code/flow_graph.h"

#include <algorithm>

#include "base/format.h"
#include "base/limits.h"
#include "code/jump_tables.h"

namespace dverg::code {

class FlowGraph::Builder {
 public:
  Builder(const elf::File& binary, const FunctionCode& function, FlowGraph& graph)
      : binary_(binary), function_(function), graph_(graph), instructions_(graph.instructions_) {}

  bool build() {
    if (!decode()) return false;
    const std::optional entry = graph_.index_of(function_.entry);
    if (!entry) return false;
    entry_ = *entry;
    is_target_.resize(instructions_.size());
    is_target_[entry_] = true;
    follow_jumps();
    follow_hidden_edges();
    find_calls_that_end();
    resume_after_traps();
    follow_unknown_exits();
    make_blocks();
    connect_blocks();
    order_blocks();
    return true;
  }

 private:
  std::uint32_t count() const { return static_cast<std::uint32_t>(instructions_.size()); }

  void check(std::uint64_t size, std::uint64_t limit, std::string_view what) const {
    if (size <= limit) return;
    throw Error(ErrorCode::limit,
                format("the function at {:#x} has more than {} {}", function_.entry, limit, what),
                {.file = binary_.path()});
  }

  bool decode() {
    std::vector<Span> parts = function_.parts;
    std::ranges::sort(parts, {}, &Span::begin);
    std::uint64_t size = 0;
    for (const Span part : parts)
      size += std::min(part.end - part.begin, limits::function_size + 1);
    check(size, limits::function_size, "bytes");
    instructions_.reserve((size / 4) + 4);
    std::uint64_t at = 0;
    for (const Span part : parts) {
      const Bytes code = binary_.contents_at(part.begin);
      if (code.size() < part.end - part.begin) return false;
      for (at = std::max(at, part.begin); at < part.end; at += instructions_.back().size)
        instructions_.push_back(
            graph_.decoder_->decode(code.subspan(at - part.begin, part.end - at), at));
    }
    return true;
  }

  void add_edge(std::uint32_t from, std::uint32_t to) {
    check(edges_.size(), limits::flow_edges, "jumps");
    edges_.emplace_back(from, to);
    is_target_[to] = true;
  }

  void follow_jumps() {
    for (std::uint32_t i = 0; i < count(); ++i) {
      Instruction& instruction = instructions_[i];
      if (instruction.flow == Flow::next) continue;
      if (instruction.has_target()) {
        // glibc jumps into an instruction, over its lock prefix.
        const std::optional target = graph_.index_holding(instruction.target());
        if (target && !instruction.is_call()) add_edge(i, *target);
        if (!target && function_.see_through_thunk) function_.see_through_thunk(instruction);
      }
      if (instruction.flow != Flow::indirect_jump) continue;
      if (!tables_) tables_.emplace(binary_, graph_);
      const JumpTables::Jump jump =
          graph_.decoder_->describes_data ? tables_->explain(i) : JumpTables::Jump{};
      for (const std::uint32_t target : jump.targets) add_edge(i, target);
      if (jump.table_read) graph_.table_reads_.push_back(*jump.table_read);
      if (jump.targets.empty()) unknown_exits_.push_back(i);
    }
    std::ranges::sort(graph_.table_reads_);
  }

  void follow_hidden_edges() {
    if (!function_.hidden_edges) return;
    for (const HiddenEdge edge : function_.hidden_edges(instructions_)) {
      const std::optional from = graph_.index_of(edge.from);
      const std::optional to = graph_.index_of(edge.to);
      if (from && to) add_edge(*from, *to);
    }
  }

  bool has_next(std::uint32_t i) const {
    return i + 1 < count() && instructions_[i + 1].address == instructions_[i].end();
  }
  bool goes_on(std::uint32_t i) const { return instructions_[i].may_go_on() && has_next(i); }
  bool is_padding(std::uint32_t i) const {
    return !is_target_[i] && instructions_[i].operation == Operation::nothing;
  }
  std::uint32_t past_padding(std::uint32_t i) const {
    while (i < count() && is_padding(i)) ++i;
    return i;
  }

  // Asking takes time, and a compiler puts no code after such a call unless something leads there.
  void find_calls_that_end() {
    if (!function_.never_returns) return;
    for (std::uint32_t i = 0; i < count(); ++i) {
      if (!instructions_[i].is_call()) continue;
      const std::uint32_t next = past_padding(i + 1);
      if (!has_next(i) || next == count() || is_target_[next] || !unknown_exits_.empty())
        instructions_[i].never_returns = function_.never_returns(instructions_[i]);
    }
  }

  // The kernel goes on after the trap of a warning.
  void resume_after_traps() {
    for (std::uint32_t i = 0; i < count(); ++i) {
      const Instruction& trap = instructions_[i];
      const bool is_filler = trap.operation == Operation::nothing && (i == 0 || !goes_on(i - 1));
      if (trap.flow != Flow::stop || !trap.is_valid || is_filler || !has_next(i)) continue;
      const std::uint32_t next = past_padding(i + 1);
      if (next < count() && !is_target_[next]) add_edge(i, i + 1);
    }
  }

  void follow_unknown_exits() {
    if (unknown_exits_.empty() || !tables_) return;
    std::vector<std::uint32_t> targets = tables_->labels();
    std::erase(targets, entry_);
    for (std::uint32_t i = 0; i < count(); ++i) {
      if (i != 0 && goes_on(i - 1)) continue;
      i = past_padding(i);
      if (i < count() && !is_target_[i]) targets.push_back(i);
    }
    for (const std::uint32_t exit : unknown_exits_) {
      for (const std::uint32_t target : targets) add_edge(exit, target);
    }
  }

  void make_blocks() {
    std::vector<bool> starts = is_target_;
    for (const auto& [from, to] : edges_) {
      if (from + 1 < count()) starts[from + 1] = true;
    }
    block_of_.resize(count());
    for (std::uint32_t i = 0; i < count(); ++i) {
      if (i == 0 || starts[i] || !goes_on(i - 1) || instructions_[i - 1].flow == Flow::branch)
        graph_.blocks_.push_back({.first = i});
      graph_.blocks_.back().end = i + 1;
      block_of_[i] = static_cast<BlockId>(graph_.blocks_.size() - 1);
    }
    graph_.entry_ = block_of_[entry_];
    for (const std::uint32_t exit : unknown_exits_)
      graph_.blocks_[block_of_[exit]].has_unknown_exit = true;
  }

  void connect_blocks() {
    std::vector<Block>& blocks = graph_.blocks_;
    for (const auto& [from, to] : edges_)
      blocks[block_of_[from]].successors.push_back(block_of_[to]);
    for (BlockId id = 0; id < blocks.size(); ++id) {
      Block& block = blocks[id];
      Block::Ids& next = block.successors;
      const bool is_filler = block.predecessors.empty() && past_padding(block.first) >= block.end;
      if (goes_on(block.end - 1) && !is_filler) next.push_back(id + 1);
      std::ranges::sort(next);
      next.erase(std::ranges::unique(next).begin(), next.end());
      for (const BlockId successor : next) blocks[successor].predecessors.push_back(id);
    }
  }

  void order_blocks() {
    std::vector<Block>& blocks = graph_.blocks_;
    // Taking the last successor first keeps the order near that of the addresses.
    std::vector<std::pair<BlockId, std::size_t>> path;
    const auto enter = [&](BlockId id) {
      if (!std::exchange(blocks[id].is_reachable, true))
        path.emplace_back(id, blocks[id].successors.size());
    };
    for (enter(graph_.entry_); !path.empty();) {
      auto& [id, left] = path.back();
      if (left != 0) {
        enter(blocks[id].successors[--left]);
      } else {
        graph_.order_.push_back(id);
        path.pop_back();
      }
    }
    std::ranges::reverse(graph_.order_);
  }

  const elf::File& binary_;
  const FunctionCode& function_;
  FlowGraph& graph_;
  std::vector<Instruction>& instructions_;
  std::optional<JumpTables> tables_;
  // These name instructions. Going on to the next one is no edge yet.
  std::uint32_t entry_ = 0;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges_;
  std::vector<std::uint32_t> unknown_exits_;
  std::vector<bool> is_target_;
  std::vector<BlockId> block_of_;
};

std::optional<FlowGraph> FlowGraph::build(const elf::File& binary, const FunctionCode& function) {
  FlowGraph graph;
  graph.decoder_ = find_decoder(binary.machine());
  if (graph.decoder_ == nullptr || !Builder(binary, function, graph).build()) return std::nullopt;
  return graph;
}

std::optional<std::uint32_t> FlowGraph::index_holding(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(instructions_, address, {}, &Instruction::address);
  if (after == instructions_.begin() || address >= after[-1].end()) return std::nullopt;
  return static_cast<std::uint32_t>(after - instructions_.begin() - 1);
}

std::optional<std::uint32_t> FlowGraph::index_of(std::uint64_t address) const {
  const std::optional index = index_holding(address);
  return index && instructions_[*index].address == address ? index : std::nullopt;
}

BlockId FlowGraph::block_of(std::uint32_t instruction) const {
  return static_cast<BlockId>(std::ranges::upper_bound(blocks_, instruction, {}, &Block::end) -
                              blocks_.begin());
}

bool FlowGraph::reads_jump_table(std::uint32_t instruction) const {
  return std::ranges::binary_search(table_reads_, instruction);
}

}  // namespace dverg::code
