// An instance is a function with code, or an inlined call.
#pragma once

#include <optional>
#include <vector>

#include "dverg/location.h"
#include "module/module.h"
#include "probe/spec.h"
#include "variables/scopes.h"

namespace dverg::probe {

// Those of the point's function, in its file if it names one. Empty if the debug info has no such
// function. Throws `Error` if it has, but only in other files.
std::vector<dwarf::Entry> instances_of(const module::Module& module, const Spec& spec);
[[noreturn]] void fail_unknown_function(const module::Module& module, const Spec& spec);

// Before the instance's first statement. Empty if it has no code.
std::optional<variables::CodePoint> entry_point(const dwarf::Entry& instance);
// The function that holds the instance's code.
dwarf::Entry outer_function(const dwarf::Entry& instance);
// Also for a lambda, which has it only in its class.
SourceLine declared_at(const dwarf::Entry& instance);
SourceLine called_at(const dwarf::Entry& call);

// The symbol that starts at this address; empty if there is none.
std::string_view symbol_starting_at(const module::Module& module, std::uint64_t address);
// What the compiler appended to the symbol of a copy, such as ".isra.0". Empty for the original.
std::string_view clone_suffix(const module::Module& module, const dwarf::Entry& instance);
// gcc splits a function into a head, to be inlined, and a part that only the head calls.
bool is_split_part(const module::Module& module, const dwarf::Entry& instance);

}  // namespace dverg::probe
