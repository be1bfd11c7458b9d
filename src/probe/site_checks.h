// What the code and the symbols say about a site that the debug info gave.
#pragma once

#include <span>

#include "probe/site.h"

namespace dverg::probe {

// Throws `Error`, naming the neighbours, unless an instruction starts at the offset. Where the code
// is missing there is no telling, and nothing can be probed.
void require_instruction(const module::Module& module, const Spec& spec, std::uint64_t entry,
                         std::uint64_t offset);

// Of a function's entry. Throws `Error` if the spec names an IFUNC, and this is only its resolver.
// Warns if functions of other names were folded into it.
void check_symbols_at(const module::Module& module, const Spec& spec, const Site& site);

// One warning for each kind.
void warn_of_miscounts(const module::Module& module, const Spec& spec, std::span<const Site> sites);

// If the target refuses the site's instruction, takes a neighbour that runs exactly as often. If
// the probe `reads`, nothing between the two may change a register or memory.
void step_aside(const Target& target, Site& site, bool reads);

}  // namespace dverg::probe
