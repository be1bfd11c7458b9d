// Makes any graph one that CTF can hold. docs/types.md lists the changes.
#pragma once

#include "types/lowering.h"

namespace dverg::ctf {

// The graph is plain. Its symbols keep their indexes.
types::Lowering::Result lower(const types::Graph& graph, types::LoweringReport& report);

// A dictionary finds one type or symbol by each name. This hides the other types and removes the
// other symbols. What other units can name wins, then what comes first.
void make_names_unique(types::Graph& graph, types::LoweringReport& report);

// CTF has four: one for each kind of tag, and one for the rest.
inline constexpr unsigned name_spaces = 4;
unsigned name_space_of(const types::Node& node);

}  // namespace dverg::ctf
