// Writes small ELF files of either class and byte order.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string>
#include <vector>

#include "support/byte_writer.h"

namespace dverg::test {

enum class Compression : std::uint8_t { none, zlib, zstd, zdebug };

struct ElfSection {
  std::string name{};
  std::string bytes{};
  std::uint32_t type = SHT_PROGBITS;
  std::uint64_t flags = 0;
  std::uint64_t address = 0;
  std::uint32_t link = 0;
  Compression compression = Compression::none;
};

struct ElfSymbol {
  std::string name{};
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint8_t type = STT_FUNC;
  std::uint8_t binding = STB_GLOBAL;
  std::string section = ".text";  // undefined if there is none of this name
};

class ElfWriter {
 public:
  explicit ElfWriter(Target target = {}) : target_(target), sections_{{.type = SHT_NULL}} {}

  ElfWriter& section(ElfSection section);
  ElfWriter& code(std::uint64_t begin, std::uint64_t end, std::string name = ".text");
  ElfWriter& data(std::uint64_t begin, std::uint64_t end, std::string name = ".data");
  ElfWriter& symbols(const std::vector<ElfSymbol>& symbols);

  std::string bytes() const;

 private:
  void append_symbol_table(std::vector<ElfSection>& sections) const;
  std::string file_header(std::uint64_t sections_offset, std::size_t section_count) const;

  Target target_;
  std::vector<ElfSection> sections_;
  std::vector<ElfSymbol> symbols_;
};

}  // namespace dverg::test
