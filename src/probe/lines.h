// The lines of a function or a source file that can be probed.
#pragma once

#include <cstdint>
#include <vector>

#include "module/module.h"
#include "probe/spec.h"
#include "probe/statements.h"

namespace dverg::probe {

// Those of the point's function, or else of its file, from line `first` to `last`. A function's
// lines count from its declaration. Throws `Error` if there is no such function or file.
std::vector<Statement> find_statements(const module::Module& module, const Spec& spec,
                                       std::uint32_t first = 0, std::uint32_t last = 0xffff'ffff);

}  // namespace dverg::probe
