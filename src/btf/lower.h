// Rewrites a graph so that the kernel accepts its records. Sizes and offsets stay true.
#pragma once

#include "btf/btf.h"

namespace dverg::btf {

// Afterwards an array's `second` is its index type, and a placeholder stands for void. A bit-field
// has a `bit_size` or, in a struct too large for that, a narrow integer as its type.
types::Lowering::Result lower(const types::Graph& graph, const WriteOptions& options,
                              types::LoweringReport& report);

}  // namespace dverg::btf
