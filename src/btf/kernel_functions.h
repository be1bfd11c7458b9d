#pragma once

#include <vector>

#include "btf/btf.h"
#include "btf/kernel_symbols.h"
#include "types/dwarf_import.h"

namespace dverg::btf {

// At most one for each name, in the order of the units. The prototypes of kfuncs that need
// attributes are added to the graph.
std::vector<Declaration> choose_functions(const module::Module& module, types::Imported& imported,
                                          const KernelSymbols& symbols,
                                          const KernelBtfOptions& options);

}  // namespace dverg::btf
