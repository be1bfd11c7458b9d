// BTF for a Linux kernel or one of its modules, with the functions and variables that pahole picks.
//
// Ownership: results borrow nothing. Threads: any function may be called from any thread.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/dwarf_constants.h"
#include "dverg/export.h"
#include "dverg/module.h"

namespace dverg {

// The defaults suit Linux 6.12. An older kernel refuses the kinds that it does not know.
struct KernelBtfOptions {
  bool per_cpu_variables = true;
  bool all_variables = false;
  bool floats = true;
  bool enum64 = true;
  bool declaration_tags = true;
  bool type_tags = true;
  // Also the functions that exist only as a clone, such as `f.isra.0`.
  bool optimized_functions = true;
  // Only the functions whose arguments a tracer finds where their prototype says.
  bool consistent_functions = true;
  // Marks the functions that `.BTF_ids` offers to BPF programs.
  bool kfunc_tags = true;
  // Also marks their pointers into BPF arenas.
  bool attributes = false;
  std::vector<Language> excluded_languages{};

  // For a module: the kernel's BTF, raw or in an ELF file. What that has is not repeated.
  std::string base{};
  // For a module that should also fit other builds of the kernel.
  bool distilled_base = false;
};

struct KernelBtf {
  std::string bytes{};
  std::string distilled_base{};  // if there is one, `bytes` build on it instead of the kernel's
};

// Throws `Error` if the module has no DWARF or no symbol table, or if the kernel would refuse the
// result. Damage is a warning of the module.
DVERG_API KernelBtf make_kernel_btf(const Module& module, const KernelBtfOptions& options = {});

// Passes to `write`, piece by piece, a copy of the module's binary with the sections `.BTF` and,
// for a distilled base, `.BTF.base`. A `.BTF` that is part of the loaded image cannot change its
// size, so it stays, under the name `.BTF.loaded`.
DVERG_API void embed_kernel_btf(const Module& module, const KernelBtf& btf,
                                const std::function<void(std::string_view)>& write);

}  // namespace dverg
