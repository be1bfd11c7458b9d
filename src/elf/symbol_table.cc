#include "elf/symbol_table.h"

namespace dverg::elf {

SymbolTable::SymbolTable(const File& file, const Section& section)
    : file_(&file),
      entries_(file.stored_bytes(section)),
      count_(entries_.size() / (file.address_size() == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym))),
      is_dynamic_(section.type == SHT_DYNSYM) {
  if (section.link < file.sections().size()) {
    names_ = as_text(file.stored_bytes(file.sections()[section.link]));
    names_ = names_.substr(0, names_.rfind('\0') + 1);
  }
  const Section* wide = file.find_section(SHT_SYMTAB_SHNDX);
  if (wide != nullptr && wide->link == section.index) wide_indexes_ = file.stored_bytes(*wide);
}

}  // namespace dverg::elf
