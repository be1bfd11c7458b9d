// Where the lines of a function begin, and where the calls that are inlined into it do.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "dverg/location.h"
#include "probe/miscount.h"
#include "variables/scopes.h"

namespace dverg::probe {

struct Statement {
  variables::CodePoint point;
  SourceLine source;
  Miscount miscount = Miscount::none;
};

using LineFilter = std::function<bool(const SourceLine&)>;

// Of a function with code, and of the calls inlined into it: one for each copy of each line of each
// instance.
std::vector<Statement> statements_of(const module::Module& module, const dwarf::Entry& function,
                                     const LineFilter& is_wanted);

// One for each copy of each instance's entry, at the line that declares it. The instances are the
// function, or are inlined into it.
std::vector<Statement> entries_of(const module::Module& module, const dwarf::Entry& function,
                                  std::span<const dwarf::Entry> instances);

}  // namespace dverg::probe
