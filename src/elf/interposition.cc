#include "elf/interposition.h"

#include "elf/relocations.h"
#include "elf/symbol_table.h"

namespace dverg::elf {

IndirectData::IndirectData(const File& file) {
  const Section* got = file.find_section(".got");
  for (const Section& table : file.sections()) {
    if (got == nullptr || !holds_relocations(table) || !table.is_loaded() ||
        table.link >= file.sections().size())
      continue;
    const SymbolTable symbols(file, file.sections()[table.link]);
    for (const Relocation& relocation : read_relocations(file, table)) {
      if (!got->holds(relocation.offset) || relocation.symbol >= symbols.size()) continue;
      const Symbol symbol = symbols[relocation.symbol];
      if (symbol.type == STT_OBJECT && symbol.is_defined) {
        variables_.push_back({symbol.value, symbol.size, relocation.offset});
      }
    }
  }
}

std::optional<IndirectData::Place> IndirectData::find(std::uint64_t address) const {
  for (const Variable& variable : variables_) {
    const std::uint64_t offset = address - variable.address;
    if (offset < variable.size) return Place{variable.slot, offset};
  }
  return std::nullopt;
}

}  // namespace dverg::elf
