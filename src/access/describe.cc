#include "access/describe.h"

namespace dverg::access {

void describe(const Surveyed& one, const Answer& answer, Access& result) {
  const code::Instruction& instruction = one.graph.instructions()[answer.instruction];
  const code::MemoryOperand& operand = instruction.accesses()[answer.operand];
  const bool is_typed = answer.fit != nullptr &&
                        (answer.kind == AccessKind::field || answer.kind == AccessKind::variable);
  const auto name = [&](ShapeId id) {
    return id != 0 ? std::string_view(one.shapes.name(id)) : "";
  };
  result.address = instruction.address;
  result.offset = is_typed ? answer.fit->offset : 0;
  result.size = answer.size;
  result.kind = answer.kind;
  result.evidence = answer.evidence;
  result.is_read = operand.is_read;
  result.is_written = operand.is_written;
  result.type = name(is_typed ? answer.fit->shape : 0);
  if (is_typed) {
    result.fields = answer.fit->fields;
  } else {
    result.fields.clear();
  }
  result.variable = answer.variable;
  result.spilled = name(answer.spilled);
  result.through.clear();
  if (answer.through != nullptr && !answer.through->fields.empty())
    result.through.append(name(answer.through->shape))
        .append(".")
        .append(answer.through->fields[0]);
}

}  // namespace dverg::access
