// Finds the variables that live outside the function, by the rules of the source language.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/near_names.h"
#include "variables/path.h"
#include "variables/scopes.h"

namespace dverg::variables {

// The path's variable, as the point sees it: in the enclosing functions, classes and namespaces
// from the inside out, and in each the unit's own before the program's. Another unit's static comes
// last. Throws `PathError` if several fit. If none does, `near` is told of other names.
std::optional<dwarf::Entry> find_outside(const module::Module& module, const Scopes* scopes,
                                         const Path& path, NearNames& near);

// The entry that says where a declared variable is. The declaration itself if there is none.
dwarf::Entry definition_of(const module::Module& module, const dwarf::Entry& declaration);

// Of an external variable, from the symbol table: one that assembly or the linker defines has no
// other.
std::optional<std::uint64_t> exported_address(const module::Module& module,
                                              const dwarf::Entry& variable);

// Those that the function's unit defines or declares outside functions and classes, each once.
std::vector<dwarf::Entry> unit_globals(const dwarf::Entry& function);

// As the source would write it, so without unnamed and inline namespaces or enclosing functions.
std::string source_name(const dwarf::Entry& entry);

bool has_storage(const dwarf::Entry& variable);

}  // namespace dverg::variables
