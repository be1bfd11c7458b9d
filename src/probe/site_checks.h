// What the code and the symbols say about a site that the debug info gave.
#pragma once

#include <span>

#include "probe/site.h"

namespace dverg::probe {

// Throws `Error`, naming the neighbours, unless an instruction starts at the offset. Where the code
// is missing there is no telling, and nothing can be probed.
void require_instruction(const module::Module& module, const Spec& spec, std::uint64_t entry,
                         std::uint64_t offset);

// The symbols of IFUNCs. Each has the address of a resolver, which no call of the function reaches.
std::vector<elf::Symbol> indirect_functions(const module::Module& module);
bool is_among(std::span<const elf::Symbol> symbols, const module::Symbol& symbol);

// Throws `Error` if the spec names an IFUNC, and a site is only its resolver. Warns of functions
// that were folded into a site's.
void check_entries(const module::Module& module, const Spec& spec, std::span<const Site> sites);

// One warning for each kind.
void warn_of_miscounts(const module::Module& module, const Spec& spec, std::span<const Site> sites);

// If the target refuses the site's instruction, takes a neighbour that runs exactly as often. If
// the probe `reads`, nothing between the two may change a register or memory.
void step_aside(const Target& target, Site& site, bool reads);

}  // namespace dverg::probe
