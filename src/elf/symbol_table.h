#pragma once

#include <cstdint>

#include "elf/file.h"

namespace dverg::elf {

struct Symbol {
  const char* name = "";    // not measured, so that scanning a table does not touch its strings
  std::uint64_t value = 0;  // in a relocatable file, with the section's address added
  std::uint64_t size = 0;
  const Section* section = nullptr;  // null if undefined, absolute or common
  std::uint8_t type = 0;
  std::uint8_t binding = 0;
  bool is_defined = false;
};

// A view of .symtab or .dynsym.
class SymbolTable {
 public:
  SymbolTable(const File& file, const Section& section);

  std::size_t size() const { return count_; }
  const File& file() const { return *file_; }
  bool is_dynamic() const { return is_dynamic_; }

  // The index is not checked.
  Symbol operator[](std::size_t index) const {
    return file_->address_size() == 8 ? decode<Elf64_Sym>(index) : decode<Elf32_Sym>(index);
  }

 private:
  template <typename Stored>
  Symbol decode(std::size_t index) const {
    const auto stored = load<Stored>(&entries_[index * sizeof(Stored)]);
    const bool swap = file_->order() != std::endian::native;
    const auto field = [swap](auto value) { return swap ? byte_swapped(value) : value; };

    Symbol symbol{.value = field(stored.st_value),
                  .size = field(stored.st_size),
                  .type = static_cast<std::uint8_t>(ELF64_ST_TYPE(stored.st_info)),
                  .binding = static_cast<std::uint8_t>(ELF64_ST_BIND(stored.st_info))};
    if (field(stored.st_name) < names_.size()) symbol.name = &names_[field(stored.st_name)];
    std::uint32_t section = field(stored.st_shndx);
    symbol.is_defined = section != SHN_UNDEF;
    if (section == SHN_XINDEX && index < wide_indexes_.size() / 4) {
      section = load<std::uint32_t>(&wide_indexes_[index * 4], file_->order());
    } else if (section >= SHN_LORESERVE) {
      return symbol;
    }
    if (section != SHN_UNDEF && section < file_->sections().size()) {
      symbol.section = &file_->sections()[section];
      if (file_->is_relocatable() && symbol.type != STT_TLS)
        symbol.value += symbol.section->address;
    }
    return symbol;
  }

  const File* file_;
  Bytes entries_;
  std::size_t count_;
  std::string_view names_;  // ends with a NUL
  Bytes wide_indexes_;
  bool is_dynamic_;
};

}  // namespace dverg::elf
