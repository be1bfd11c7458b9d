// Where the lines of a function begin. A line has many rows in the line table, and a probe on each
// would report one pass several times.
#pragma once

#include <functional>
#include <vector>

#include "dverg/line_row.h"
#include "dverg/location.h"
#include "variables/scopes.h"

namespace dverg::probe {

struct Statement {
  variables::CodePoint point;
  SourceLine source;
};

using LineFilter = std::function<bool(const SourceLine&)>;

// Of a function with code, and of the calls inlined into it: one for each line of each instance,
// and more only where the compiler says that it copied the statement.
std::vector<Statement> statements_of(const dwarf::Entry& function, const LineFilter& is_wanted);

// Calls `visit(row, view)` for the rows of the unit's line table within the range.
void for_each_row(const dwarf::Unit& unit, std::uint64_t begin, std::uint64_t end,
                  const std::function<void(const LineRow&, std::uint32_t)>& visit);

}  // namespace dverg::probe
