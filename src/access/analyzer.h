// Says what each memory access of a function touches.
//
// The debug info states what some registers point to at some instructions. From there the types
// flow forwards, through copies, loads, sums, spills and calls, until nothing changes. Numbers that
// are still without a type then get the one as which they are used, and the flow is run again.
#pragma once

#include <optional>
#include <vector>

#include "access/fit.h"
#include "access/outside.h"
#include "access/stepper.h"

namespace dverg::access {

// For one thread, and the functions of one unit. It borrows the program. Answers point into it.
// What it says of a function does not depend on the others that it has been asked about.
class Analyzer {
 public:
  // The unit is null for code that has no debug info.
  Analyzer(const Program& program, const dwarf::Unit* unit);

  // One for each memory operand, by address. The function is null if the unit is. Damaged debug
  // info is a warning of the module, and the function is then analyzed without any.
  std::vector<Answer> analyze(const code::FlowGraph& graph, const dwarf::Entry* function);

  // Those of the answers' fits.
  Shapes& shapes() { return shapes_; }

 private:
  std::vector<Answer> analyze_or_throw(const code::FlowGraph& graph, const dwarf::Entry* function);

  const Program* program_;
  Shapes shapes_;
  Fits fits_{shapes_};
  Outside outside_;
};

}  // namespace dverg::access
