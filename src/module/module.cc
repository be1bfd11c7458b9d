#include "module/module.h"

#include <algorithm>
#include <bit>

#include "elf/compression.h"
#include "module/address_index.h"
#include "module/function_flow.h"
#include "module/index_store.h"

namespace dverg::module {

Module::Module(std::unique_ptr<elf::File> binary, ModuleOptions options)
    : binary_(std::move(binary)),
      options_(std::move(options)),
      code_(*binary_),
      search_(*binary_, options_),
      names_(arena_) {}

Module::~Module() = default;

const elf::File* Module::debug_file() const {
  const auto find = [&] {
    if (!options_.debug_file.empty()) return search_.find_debug_file();
    std::unique_ptr<elf::File> found;
    warnings_.guard([&] { found = search_.find_debug_file(); });
    return found;
  };
  return debug_file_.get(find).get();
}

const DebugData* Module::debug() const {
  const auto read = [&] {
    const elf::File* file = debug_file();
    if (file == nullptr || !has_dwarf(*file)) file = binary_.get();
    std::unique_ptr<DebugData> data;
    if (!has_dwarf(*file)) return data;
    const DebugData::Services services{options_, search_, arena_, warnings_};
    warnings_.guard([&] { data = std::make_unique<DebugData>(*file, services); });
    return data;
  };
  return debug_.get(read).get();
}

const AddressIndex* Module::address_index() const {
  return address_index_.get([&] { return open_index(*this); }).get();
}

const std::vector<elf::SymbolTable>& Module::symbol_tables() const {
  return symbol_tables_.get([&] {
    std::vector<elf::SymbolTable> tables;
    const auto add = [&](const elf::File* file, std::uint32_t type) {
      const elf::Section* section = file != nullptr ? file->find_section(type) : nullptr;
      return section != nullptr && warnings_.guard([&] { tables.emplace_back(*file, *section); });
    };
    if (add(debug_file(), SHT_SYMTAB) || add(binary_.get(), SHT_SYMTAB)) return tables;

    // MiniDebugInfo lists only what the dynamic table does not.
    warnings_.guard([&] {
      const auto& mini = mini_debug_info_.get([&] { return elf::open_mini_debug_info(*binary_); });
      if (add(mini.get(), SHT_SYMTAB)) {
        search_.record({mini->path(), "MiniDebugInfo", true, "it has symbols, but no DWARF"});
      }
    });
    add(binary_.get(), SHT_DYNSYM);
    return tables;
  });
}

const Symbols& Module::symbols() const {
  return symbols_.get([&] { return Symbols(symbol_tables(), *binary_, arena_, warnings_); });
}

const SymbolSearch& Module::symbol_search() const {
  return symbol_search_.get([&] { return SymbolSearch(symbols(), arena_, options_.threads); });
}

const elf::File* Module::symbols_file() const {
  return symbol_tables().empty() ? nullptr : &symbol_tables().front().file();
}

const CallFrames& Module::call_frames() const {
  return call_frames_.get([&] { return CallFrames(*this); });
}

const FunctionFlow& Module::flow() const {
  return *flow_.get([&] { return std::make_unique<FunctionFlow>(*this); });
}

SharedCache Module::make_unwind_rules() const {
  // Compilers make a call about every 64 bytes, and few of those are ever sampled.
  std::uint64_t calls = 0;
  for (const elf::Segment& segment : binary_->segments()) {
    if (segment.is_code()) calls += segment.memory_size / 64;
  }
  return SharedCache(std::bit_ceil(std::clamp<std::uint64_t>(calls, 1 << 9, 1 << 18)));
}

std::size_t Module::memory_use() const {
  const auto of_value = [](const auto& lazy) -> std::size_t {
    const auto* part = lazy.if_built();
    return part != nullptr ? part->memory_use() : 0;
  };
  const auto of_pointer = [](const auto& lazy) -> std::size_t {
    const auto* part = lazy.if_built();
    return part != nullptr && *part ? (*part)->memory_use() : 0;
  };
  return sizeof *this + binary_->memory_use() + arena_.memory_use() + names_.memory_use() +
         of_pointer(debug_file_) + of_pointer(mini_debug_info_) + of_pointer(debug_) +
         of_pointer(address_index_) + of_pointer(flow_) + of_value(symbol_search_) +
         of_value(unwind_rules_);
}

}  // namespace dverg::module
