#include "access/analyzer.h"

#include "access/solver.h"

namespace dverg::access {

Analyzer::Analyzer(const Program& program, const dwarf::Unit* unit)
    : program_(&program),
      shapes_(program.module(),
              [&program](std::string_view name) { return program.definition(name); }),
      outside_(program, unit, shapes_) {
  if (unit != nullptr) shapes_.types().outline(*unit);
}

std::vector<Answer> Analyzer::analyze_or_throw(const code::FlowGraph& graph,
                                               const dwarf::Entry* function) {
  const Locals locals(function, graph, program_->abi(), shapes_);
  Pointers pointers(*program_, outside_, fits_, shapes_, locals);
  Uses uses(fits_, shapes_);
  return solve({
      .program = *program_,
      .graph = graph,
      .locals = locals,
      .signature = function != nullptr ? outside_.of_function(*function) : nullptr,
      .changes_all_registers = function == nullptr || function->unit().language() == Language::Go,
      .outside = outside_,
      .shapes = shapes_,
      .pointers = pointers,
      .uses = uses,
  });
}

std::vector<Answer> Analyzer::analyze(const code::FlowGraph& graph, const dwarf::Entry* function) {
  std::vector<Answer> answers;
  for (const dwarf::Entry* entry : {function, static_cast<const dwarf::Entry*>(nullptr)}) {
    if (program_->module().warnings().guard([&] { answers = analyze_or_throw(graph, entry); }))
      break;
  }
  return answers;
}

}  // namespace dverg::access
