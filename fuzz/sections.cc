#include "fuzz/sections.h"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "module/module.h"
#include "support/elf_writer.h"

namespace dverg::fuzz {
namespace {

struct Machine {
  std::uint16_t number;
  test::Target target;
};
constexpr std::array<Machine, 4> machines{{{EM_X86_64, {8, std::endian::little}},
                                           {EM_386, {4, std::endian::little}},
                                           {EM_AARCH64, {8, std::endian::little}},
                                           {EM_PPC, {4, std::endian::big}}}};
constexpr std::array<std::string_view, 4> suffixes{"", ".dwo", ".dwp", ".alt"};
constexpr std::string_view mark = "\xfeSEC";
constexpr std::string_view gap_name = ".gap";
constexpr std::size_t gap_size = 32;

// `part` is what follows the byte that picks the file.
test::ElfSection read_section(std::string_view part) {
  const Region region({}, as_bytes(part), std::endian::little);
  Cursor cursor(region);
  test::ElfSection section{.name = std::string(cursor.string())};
  section.address = cursor.u16();
  section.bytes = as_text(cursor.rest());
  if (section.address != 0) section.flags = SHF_ALLOC;
  if (section.name == ".text") section.flags |= SHF_EXECINSTR;
  if (section.name == ".data") section.flags |= SHF_WRITE;
  if (section.name.starts_with(".note")) section.type = SHT_NOTE;
  return section;
}

std::string link(const test::ElfWriter& writer, const Machine& machine) {
  return writer.bytes().replace(offsetof(Elf64_Ehdr, e_machine), 2,
                                test::ByteWriter(machine.target).u16(machine.number).bytes());
}

}  // namespace

std::string with_code_segment(std::string file) {
  const elf::File written("", Pages::copy_of(as_bytes(file)));
  const elf::Section* text = written.find_section(".text");
  if (text == nullptr) return file;

  const test::Target target{written.address_size(), written.order()};
  const bool is_wide = target.address_size == 8;
  test::ByteWriter segment(target);
  segment.u32(PT_LOAD).number(PF_R | PF_X, is_wide ? 4 : 0).address(text->offset);
  segment.address(text->address).address(0).address(text->size).address(text->size);
  segment.number(PF_R | PF_X, is_wide ? 0 : 4).address(1);
  const auto patch = [&](std::size_t offset, const test::ByteWriter& fields) {
    file.replace(offset, fields.size(), fields.bytes());
  };
  patch(is_wide ? offsetof(Elf64_Ehdr, e_phoff) : offsetof(Elf32_Ehdr, e_phoff),
        test::ByteWriter(target).address(file.size()));
  patch(is_wide ? offsetof(Elf64_Ehdr, e_phentsize) : offsetof(Elf32_Ehdr, e_phentsize),
        test::ByteWriter(target).u16(segment.size()).u16(1));
  return file + segment.bytes();
}

Module open_elf(Bytes file) {
  Pages pages = Pages::copy_of(file);
  // Unmapping the pages lifts this.
  ASAN_POISON_MEMORY_REGION(pages.data() + pages.size(), -pages.size() % 4096);
  return Module(std::make_shared<const module::Module>(
      std::make_unique<elf::File>(scratch_path(), std::move(pages)), one_thread));
}

std::string link_sections(Bytes input) {
  const Machine& machine = machines[input.empty() ? 0 : input.front() % machines.size()];
  std::array<std::optional<test::ElfWriter>, suffixes.size()> files{
      test::ElfWriter(machine.target)};
  const std::string_view text = as_text(input);
  for (std::size_t at = text.find(mark); at != std::string_view::npos;) {
    const std::size_t begin = at + mark.size();
    at = text.find(mark, begin);
    const std::string_view part = text.substr(begin, at - begin);
    if (part.empty()) continue;
    std::optional<test::ElfWriter>& file = files[input[begin] % files.size()];
    if (!file) file.emplace(machine.target);
    file->section(read_section(part.substr(1)));
    file->section({.name = std::string(gap_name), .bytes = std::string(gap_size, '\0')});
  }
  for (std::size_t i = 1; i < files.size(); ++i) {
    if (files[i]) {
      write_scratch(as_bytes(link(*files[i], machine)), suffixes[i]);
    } else {
      std::filesystem::remove(scratch_path(suffixes[i]));
    }
  }
  return with_code_segment(link(*files.front(), machine));
}

Module open_sections(Bytes input) {
  Module module = open_elf(as_bytes(link_sections(input)));
  const elf::File& binary = module.state()->binary();
  for (const elf::Section& section : binary.sections()) {
    if (section.name == gap_name)
      ASAN_POISON_MEMORY_REGION(binary.stored_bytes(section).data(), section.size);
  }
  return module;
}

}  // namespace dverg::fuzz
