#include "dverg/module.h"

#include <algorithm>

#include "arch/machine.h"
#include "base/format.h"
#include "dwarf/unit.h"
#include "elf/notes.h"
#include "engine/module_warnings.h"
#include "module/index_store.h"
#include "module/module.h"

namespace dverg {
namespace {

std::string_view kind_of(const elf::File& file) {
  const auto is_interpreter = [](const elf::Segment& segment) { return segment.type == PT_INTERP; };
  switch (file.type()) {
    case ET_REL:
      return "relocatable";
    case ET_CORE:
      return "core";
    case ET_DYN:
      return std::ranges::any_of(file.segments(), is_interpreter) ? "executable" : "shared object";
    default:
      return "executable";
  }
}

}  // namespace

void engine::warn_without_debug_info(const module::Module& module) {
  if (module.debug() != nullptr) return;
  std::string servers = " or --debuginfod";
  for (const DebugFileAttempt& attempt : module.search().attempts()) {
    if (attempt.method == "debuginfod") servers = format(" (debuginfod: {})", attempt.reason);
  }
  module.warnings().add(
      {ErrorCode::missing_file,
       format("no debug info{}. Build it with -g, install its -dbg or -dbgsym package, or "
              "pass --debug-file{}; 'dverg info' lists the places tried",
              module.symbols_file() != nullptr ? ", so only symbol names are known"
                                               : " and no symbols",
              servers),
       {.file = module.binary().path()}});
}

Module Module::open(const std::string& path, const ModuleOptions& options) {
  auto state = std::make_shared<const module::Module>(std::make_unique<elf::File>(path), options);
  engine::warn_without_debug_info(*state);
  return Module(std::move(state));
}

const std::string& Module::path() const { return state_->binary().path(); }

ModuleInfo Module::info() const {
  const elf::File& binary = state_->binary();
  const module::DebugData* debug = state_->debug();
  const elf::File* symbols = state_->symbols_file();
  return {.build_id = to_hex(elf::build_id(binary)),
          .machine = arch::machine_name(binary.machine()),
          .kind = kind_of(binary),
          .address_size = binary.address_size(),
          .big_endian = binary.order() == std::endian::big,
          .dwarf_file = debug != nullptr ? debug->elf().path() : "",
          .symbols_file = symbols != nullptr ? symbols->path() : ""};
}

std::vector<SectionInfo> Module::sections() const {
  std::vector<SectionInfo> all;
  for (const elf::Section& section : state_->binary().sections()) {
    if (section.type == SHT_NULL) continue;
    all.push_back({section.name, section.is_loaded() ? section.address : 0, section.size,
                   section.is_loaded(), section.is_code(), section.is_compressed()});
  }
  return all;
}

std::vector<DebugFileAttempt> Module::debug_files() const {
  state_->symbols_file();
  if (const module::DebugData* debug = state_->debug()) {
    debug->warnings().guard([&] { debug->find_alt_file(); });
    // Skeletons keep their addresses in .debug_addr. Without it, no unit need be opened.
    if (!debug->file().sections()[dwarf::SectionId::addr].empty()) {
      for (const dwarf::UnitSlot* slot : debug->file().units()) {
        debug->warnings().guard([&] { slot->open().full(); });
      }
    }
  }
  std::vector<DebugFileAttempt> attempts = state_->search().attempts();
  if (const std::optional index = module::explain_index(*state_)) attempts.push_back(*index);
  return attempts;
}

std::optional<std::uint64_t> Module::address_of_file_offset(std::uint64_t offset) const {
  return state_->binary().address_of_offset(offset);
}

std::vector<SymbolInfo> Module::symbols_named(std::string_view name) const {
  std::vector<SymbolInfo> found;
  for (const module::Symbol& symbol : state_->symbol_search().named(name)) {
    found.push_back({symbol.name, symbol.address, symbol.size, symbol.is_code});
  }
  return found;
}

std::vector<std::string> Module::symbols_near(std::string_view name) const {
  return state_->symbol_search().near(name);
}

std::size_t Module::memory_use() const { return state_->memory_use(); }

std::vector<Error> Module::take_warnings() const { return state_->warnings().take(); }

}  // namespace dverg
