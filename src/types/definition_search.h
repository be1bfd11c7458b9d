// Finds where a type that one unit only declares is defined, without importing any other.
#pragma once

#include <optional>
#include <string_view>

#include "dwarf/entry.h"
#include "module/module.h"

namespace dverg::types {

// The first definition, if there is one and all are plainly alike: from the same line, and with the
// same size and members. Empty also where units share types, as after dwz. Only the scopes that
// `qualified_name` names are entered.
std::optional<dwarf::Entry> find_plain_definition(const module::Module& module,
                                                  const dwarf::Entry& declaration,
                                                  std::string_view qualified_name);

}  // namespace dverg::types
