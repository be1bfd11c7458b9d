// Reads a module's types from DWARF, on all cores, dropping duplicates as it goes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/location.h"
#include "module/module.h"
#include "types/graph.h"
#include "types/sketches.h"

namespace dverg::types {

struct ImportOptions {
  // Also the functions that have code and the variables outside functions, with their types.
  bool symbols = true;
  // If set, only the types with such a qualified name are defined, with all that they hold by
  // value. What they point to may stay a forward. It is called from any thread.
  std::function<bool(std::string_view name)> wanted{};
  // Makes `wanted` quicker: the `last_stem` of each name that it takes, where that is known.
  // Units that have none are passed over, with their symbols.
  std::vector<std::string> stems{};
  std::vector<Language> excluded_languages{};
  // If set, functions of such a name are symbols even where their entry has no code, as after the
  // compiler has merged equal ones. They have no address. It is called from any thread.
  std::function<bool(std::string_view name)> has_symbol{};
};

struct Imported {
  // It has no duplicates and no slices. Pointers, arrays and the typedefs of classes are in it only
  // if another type or a symbol needs them. Several types may have one name.
  Graph graph;
  // These point into the module. By type id, the first entry that described it; by index, each
  // symbol's.
  std::vector<Origin> type_origins;
  std::vector<Origin> symbol_origins;
  // Those that are damaged or missing, so that some or all of their types are lost.
  std::uint64_t damaged_units = 0;
};

// The result is the same for any number of threads. Damage is a warning of the module. Throws
// `Error` if the module has no DWARF, if its alt file is missing, or if damage left no type.
Imported import_dwarf(const module::Module& module, const ImportOptions& options = {});

std::optional<SourceLine> declaration_line(Origin origin);

}  // namespace dverg::types
