// A module's DWARF, with the alt file and the split files that it refers to.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "base/lazy.h"
#include "dverg/module_options.h"
#include "dwarf/context.h"
#include "dwarf/file.h"
#include "dwarf/unit_map.h"
#include "dwarf/variable_index.h"
#include "elf/code_map.h"
#include "module/debug_search.h"

namespace dverg::module {

class DebugData final : public dwarf::Context {
 public:
  // What the module lends it.
  struct Services {
    const ModuleOptions& options;
    const DebugSearch& search;
    Arena& arena;
    Warnings& warnings;
  };

  DebugData(const elf::File& dwarf_file, Services services);
  ~DebugData() override;

  const elf::File& elf() const { return *elf_; }
  const dwarf::File& file() const { return file_; }
  const dwarf::UnitMap& unit_map() const { return unit_map_; }
  const dwarf::VariableIndex& variables() const;

  Arena& arena() const override { return services_.arena; }
  Warnings& warnings() const override { return services_.warnings; }
  unsigned threads() const override { return services_.options.threads; }
  const elf::CodeMap& code() const override { return code_; }
  void map_source_path(std::string& path) const override;
  const dwarf::File* find_alt_file() const override;
  const dwarf::Unit* find_split_unit(const dwarf::SplitLink& link) const override;

  // Beside the arena, and the file that it was given.
  std::size_t memory_use() const;

 private:
  struct Companion;
  std::unique_ptr<Companion> find_package() const;

  const elf::File* elf_;
  Services services_;
  elf::CodeMap code_;
  dwarf::File file_;
  dwarf::UnitMap unit_map_;
  Lazy<dwarf::VariableIndex> variables_;

  Lazy<std::unique_ptr<Companion>> alt_;
  Lazy<std::unique_ptr<Companion>> package_;
  mutable std::mutex split_files_mutex_;
  mutable std::vector<std::unique_ptr<Companion>> split_files_;
};

}  // namespace dverg::module
