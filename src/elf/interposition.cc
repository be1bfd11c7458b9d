#include "elf/interposition.h"

#include "elf/relocations.h"
#include "elf/symbol_table.h"

namespace dverg::elf {

std::optional<IndirectData> find_indirect_data(const File& file, std::uint64_t address) {
  const Section* got = file.find_section(".got");
  for (const Section& table : file.sections()) {
    if (got == nullptr || !holds_relocations(table) || !table.is_loaded() ||
        table.link >= file.sections().size())
      continue;
    const SymbolTable symbols(file, file.sections()[table.link]);
    for (const Relocation& relocation : read_relocations(file, table)) {
      if (!got->holds(relocation.offset) || relocation.symbol >= symbols.size()) continue;
      const Symbol symbol = symbols[relocation.symbol];
      if (symbol.type == STT_OBJECT && symbol.section != nullptr &&
          address - symbol.value < symbol.size) {
        return IndirectData{relocation.offset, address - symbol.value};
      }
    }
  }
  return std::nullopt;
}

}  // namespace dverg::elf
