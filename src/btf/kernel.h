// The BTF of a kernel or module: all its types, and the functions and variables that BPF programs
// can reach. The kernel finds those by name, so the symbol table decides as much as the DWARF.
#pragma once

#include "btf/btf.h"
#include "dverg/kernel_btf.h"
#include "module/module.h"

namespace dverg::btf {

Written write_for_kernel(const module::Module& module, const KernelBtfOptions& options);

}  // namespace dverg::btf
