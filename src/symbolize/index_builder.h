#pragma once

#include "module/index_writer.h"
#include "module/module.h"

namespace dverg::symbolize {

// Gives the writer all that the module's DWARF says about addresses. The module must have DWARF,
// and outlive the writer.
void build_index(const module::Module& module, module::IndexWriter& writer);

}  // namespace dverg::symbolize
