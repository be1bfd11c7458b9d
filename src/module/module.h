// A module is one binary with its debug files. Each part is made when it is first needed, and does
// not change after that, so any thread may call any method.
#pragma once

#include <memory>
#include <optional>

#include "base/lazy.h"
#include "base/shared_cache.h"
#include "dverg/module_options.h"
#include "elf/code_map.h"
#include "module/call_frames.h"
#include "module/debug_data.h"
#include "module/debug_search.h"
#include "module/names.h"
#include "module/symbol_search.h"
#include "module/symbols.h"

namespace dverg::module {

class AddressIndex;
class FunctionFlow;

class Module {
 public:
  Module(std::unique_ptr<elf::File> binary, ModuleOptions options);
  ~Module();

  const elf::File& binary() const { return *binary_; }
  const ModuleOptions& options() const { return options_; }
  const elf::CodeMap& code() const { return code_; }
  const DebugSearch& search() const { return search_; }
  const Names& names() const { return names_; }
  Arena& arena() const { return arena_; }
  Warnings& warnings() const { return warnings_; }

  // The separate file with DWARF or symbols, or null. Throws `Error` if the one named in the
  // options will not do.
  const elf::File* debug_file() const;
  // Null if there is no DWARF.
  const DebugData* debug() const;
  // Null unless one was written for this very debug file.
  const AddressIndex* address_index() const;

  const Symbols& symbols() const;
  const SymbolSearch& symbol_search() const;
  // Where the best symbols come from. Null if there are none.
  const elf::File* symbols_file() const;

  const CallFrames& call_frames() const;
  const FunctionFlow& flow() const;
  // What the unwinder has learned, for all processes that map the module.
  const SharedCache& unwind_rules() const {
    return unwind_rules_.get([this] { return make_unwind_rules(); });
  }

  std::size_t memory_use() const;

 private:
  SharedCache make_unwind_rules() const;
  const std::vector<elf::SymbolTable>& symbol_tables() const;

  std::unique_ptr<elf::File> binary_;
  ModuleOptions options_;
  elf::CodeMap code_;
  mutable Arena arena_;
  mutable Warnings warnings_;
  DebugSearch search_;
  Names names_;

  Lazy<std::unique_ptr<elf::File>> debug_file_;
  Lazy<std::unique_ptr<elf::File>> mini_debug_info_;
  Lazy<std::unique_ptr<DebugData>> debug_;
  Lazy<std::shared_ptr<const AddressIndex>> address_index_;
  Lazy<std::vector<elf::SymbolTable>> symbol_tables_;
  Lazy<Symbols> symbols_;
  Lazy<SymbolSearch> symbol_search_;
  Lazy<CallFrames> call_frames_;
  Lazy<std::unique_ptr<FunctionFlow>> flow_;
  Lazy<SharedCache> unwind_rules_;
};

}  // namespace dverg::module
