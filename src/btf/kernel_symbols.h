// What a kernel's symbol table says of its functions and variables.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/hash_map.h"
#include "dverg/kernel_btf.h"
#include "elf/symbol_table.h"

namespace dverg::btf {

// All the symbols of one name, with its clones: `f`, `f.isra.0`, `f.llvm.123`.
struct FunctionSymbols {
  std::uint64_t address = 0;  // of the first that has the bare name, or else of the first
  std::uint32_t number = 0;   // counts the names from 0
  bool has_bare_name = false;
  bool is_global = false;  // so other units call it, by the machine's convention
  bool has_several_addresses = false;
  std::optional<std::uint32_t> kfunc_flags{};  // empty unless BPF programs may call it
};

// It borrows the file. Any number of threads may read it.
class KernelSymbols {
 public:
  KernelSymbols(const elf::SymbolTable& table, const KernelBtfOptions& options);

  std::size_t function_count() const { return functions_.size(); }
  // Null if there is none.
  const FunctionSymbols* function(std::string_view name) const;
  // Null if there is no such variable, or if the options leave its section out.
  const elf::Section* section_of_variable(std::string_view name, std::uint64_t address) const;

 private:
  void add_function(const elf::Symbol& symbol, bool with_clones);
  void mark_kfuncs(const elf::File& file, std::vector<elf::Symbol>& ids);

  HashMap<std::string_view, FunctionSymbols> functions_;
  HashMap<std::pair<std::string_view, std::uint64_t>, const elf::Section*> variables_;
};

}  // namespace dverg::btf
