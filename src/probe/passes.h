// Which rows of a line begin a pass over it. A line has many rows, and a probe on each would report
// one pass several times. A probe on only the first would miss the copies that unrolling, peeling
// and tail duplication make. So a row gets a site if, on every way back from it through the flow
// graph, the program was elsewhere in the source more recently than at another site of the line.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "code/flow_graph.h"
#include "probe/function_rows.h"
#include "probe/miscount.h"

namespace dverg::probe {

struct Start {
  Row row;
  Miscount miscount = Miscount::none;
};

// Whether the instruction is the first of a loop. False where the code is missing.
bool is_loop_head(const code::FlowGraph* graph, std::uint64_t address);
bool is_loop_head(const module::Module& module, std::uint64_t address);

// It borrows both arguments. Without a graph, as for a debug file, it goes by the rows alone.
class Passes {
 public:
  Passes(const FunctionRows& rows, const code::FlowGraph* graph) : rows_(&rows), graph_(graph) {}

  // Of one line of an instance. The candidates are not empty.
  std::vector<Start> of_line(std::size_t instance, std::vector<Row> candidates) const;
  // Where an instance is entered, which the debug info states for only one of its copies. It has
  // a start.
  std::vector<Start> of_call(std::size_t instance) const;

 private:
  using RowTest = std::function<bool(const Row&)>;
  // Which rows show that the program has left what is probed.
  struct Bounds {
    RowTest after_copy;  // for a row with the column of the first
    RowTest after_other;
    std::size_t counter_scope;  // the instance that would hold the loop around it
  };
  struct Origins {
    bool outside = false;
    bool itself = false;
    bool site = false;
  };

  std::vector<Start> choose(std::vector<Row> candidates, const Bounds& bounds) const;
  std::vector<Start> choose_without_code(std::vector<Row> candidates) const;
  bool is_fragment(const Row& row, std::span<const Start> sites, const Bounds& bounds) const;
  Miscount loss_of(const Row& dropped, const std::vector<Start>& sites, const Bounds& bounds) const;
  Origins look_back(const Row& from, std::span<const Start> sites, const RowTest& is_outside,
                    std::optional<std::size_t> counter_scope = {}) const;
  bool loops_at(std::uint64_t address, const RowTest& is_outside) const;
  bool counter_steps(std::uint64_t from, const Row& to, std::size_t instance) const;
  bool may_hold_label(std::uint64_t address) const;
  bool may_precede_label(const Row& row, std::size_t instance) const;
  bool is_vectorized(std::uint64_t address) const;
  bool is_decoded(std::span<const Row> rows) const;
  std::uint32_t index_at(std::uint64_t address) const;
  code::BlockId block_at(std::uint64_t address) const;

  const FunctionRows* rows_;
  const code::FlowGraph* graph_;
  mutable std::vector<std::uint32_t> ranks_;  // of each block, in reverse postorder
};

}  // namespace dverg::probe
