#include "support/elf_writer.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace dverg::test {
namespace {

std::string zlib_stream(std::string plain) {
  std::string packed((2 * plain.size()) + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_ZLIB;
  stream->next_in = reinterpret_cast<std::uint8_t*>(plain.data());
  stream->avail_in = static_cast<std::uint32_t>(plain.size());
  stream->next_out = reinterpret_cast<std::uint8_t*>(packed.data());
  stream->avail_out = static_cast<std::uint32_t>(packed.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw std::runtime_error("cannot deflate");
  packed.resize(stream->total_out);
  return packed;
}

std::string zstd_stream(const std::string& plain) {
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
  return packed;
}

void compress(ElfSection& section, Target target) {
  if (section.compression == Compression::none) return;
  const bool is_zstd = section.compression == Compression::zstd;
  ByteWriter header(target);
  if (section.compression == Compression::zdebug) {
    section.name.insert(1, "z");
    header = ByteWriter({.order = std::endian::big}).raw("ZLIB").number(section.bytes.size(), 8);
  } else {
    section.flags |= SHF_COMPRESSED;
    header.u32(is_zstd ? 2 : ELFCOMPRESS_ZLIB).number(0, target.address_size - 4);
    header.address(section.bytes.size()).address(1);
  }
  section.bytes =
      header.raw(is_zstd ? zstd_stream(section.bytes) : zlib_stream(section.bytes)).bytes();
}

std::uint64_t header_size(Target target) {
  return target.address_size == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
}

std::uint16_t machine_of(Target target) {
  if (target.order == std::endian::big) return target.address_size == 8 ? EM_S390 : EM_PPC;
  return target.address_size == 8 ? EM_X86_64 : EM_386;
}

}  // namespace

ElfWriter& ElfWriter::section(ElfSection section) {
  compress(sections_.emplace_back(std::move(section)), target_);
  return *this;
}

ElfWriter& ElfWriter::code(std::uint64_t begin, std::uint64_t end, std::string name) {
  data(begin, end, std::move(name));
  sections_.back().flags = SHF_ALLOC | SHF_EXECINSTR;
  return *this;
}

ElfWriter& ElfWriter::data(std::uint64_t begin, std::uint64_t end, std::string name) {
  return section({.name = std::move(name),
                  .bytes = std::string(end - begin, '\0'),
                  .flags = SHF_ALLOC | SHF_WRITE,
                  .address = begin});
}

ElfWriter& ElfWriter::symbols(const std::vector<ElfSymbol>& symbols) {
  symbols_.insert(symbols_.end(), symbols.begin(), symbols.end());
  return *this;
}

void ElfWriter::append_symbol_table(std::vector<ElfSection>& sections) const {
  const bool is_wide = target_.address_size == 8;
  ByteWriter table(target_);
  table.raw(std::string(is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym), '\0'));
  ByteWriter names;
  names.u8(0);
  for (const ElfSymbol& symbol : symbols_) {
    const auto home = std::ranges::find(sections, symbol.section, &ElfSection::name);
    table.u32(names.size());
    names.string(symbol.name);
    if (!is_wide) table.address(symbol.address).address(symbol.size);
    table.u8(ELF64_ST_INFO(symbol.binding, symbol.type)).u8(STV_DEFAULT);
    table.u16(home == sections.end() ? SHN_UNDEF : home - sections.begin());
    if (is_wide) table.address(symbol.address).address(symbol.size);
  }
  const auto link = static_cast<std::uint32_t>(sections.size());
  sections.push_back({.name = ".strtab", .bytes = names.bytes(), .type = SHT_STRTAB});
  sections.push_back({.name = ".symtab", .bytes = table.bytes(), .type = SHT_SYMTAB, .link = link});
}

std::string ElfWriter::file_header(std::uint64_t sections_offset, std::size_t section_count) const {
  const bool is_wide = target_.address_size == 8;
  ByteWriter header(target_);
  header.raw(ELFMAG).u8(is_wide ? ELFCLASS64 : ELFCLASS32);
  header.u8(target_.order == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB).u8(EV_CURRENT);
  header.raw(std::string(EI_NIDENT - header.size(), '\0'));
  header.u16(ET_EXEC).u16(machine_of(target_)).u32(EV_CURRENT);
  header.address(0).address(0).address(sections_offset);  // entry, program and section headers
  header.u32(0).u16(header_size(target_)).u16(0).u16(0);  // flags, and no program headers
  header.u16(is_wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
  return header.u16(section_count).u16(section_count - 1).bytes();
}

// Nothing is aligned, which a reader must bear.
std::string ElfWriter::bytes() const {
  std::vector<ElfSection> sections = sections_;
  if (!symbols_.empty()) append_symbol_table(sections);
  sections.push_back({.name = ".shstrtab", .type = SHT_STRTAB});
  ByteWriter names;
  for (const ElfSection& section : sections) names.string(section.name);
  sections.back().bytes = names.bytes();

  std::string contents;
  ByteWriter headers(target_);
  std::uint64_t name_offset = 0;
  for (const ElfSection& section : sections) {
    headers.u32(name_offset).u32(section.type).address(section.flags).address(section.address);
    headers.address(header_size(target_) + contents.size()).address(section.bytes.size());
    headers.u32(section.link).u32(0).address(1).address(0);  // info, alignment, entry size
    name_offset += section.name.size() + 1;
    if (section.type != SHT_NOBITS) contents += section.bytes;
  }
  return file_header(header_size(target_) + contents.size(), sections.size()) + contents +
         headers.bytes();
}

}  // namespace dverg::test
