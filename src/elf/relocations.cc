#include "elf/relocations.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "arch/machine.h"
#include "base/format.h"
#include "elf/symbol_table.h"

namespace dverg::elf {
namespace {

// In loaded sections, each undefined symbol gets room of its own, so that code which refers to one
// is not taken to mean the start of .text.
constexpr std::uint64_t first_undefined = 0x2000'0000;

bool applies_to(const Section& table, const Section& section) {
  return holds_relocations(table) && table.info == section.index;
}

template <typename Visit>
void for_each_relocation(const File& file, const Section& table, const Visit& visit) {
  const unsigned word = file.address_size();
  for (Cursor entries(file.whole(), file.stored_bytes(table)); !entries.at_end();) {
    Relocation relocation{.offset = entries.number(word)};
    const std::uint64_t info = entries.number(word);
    relocation.type = static_cast<std::uint32_t>(word == 8 ? ELF64_R_TYPE(info) : info & 0xff);
    relocation.symbol = static_cast<std::uint32_t>(word == 8 ? ELF64_R_SYM(info) : info >> 8);
    relocation.has_addend = table.type == SHT_RELA;
    if (relocation.has_addend) {
      relocation.addend = word == 8 ? entries.read<std::int64_t>() : entries.read<std::int32_t>();
    }
    visit(relocation);
  }
}

template <typename Word>
void apply(std::uint8_t* place, std::uint64_t value, const Relocation& relocation,
           std::endian order) {
  value += relocation.has_addend ? relocation.addend : load<Word>(place, order);
  store(place, static_cast<Word>(value), order);
}

}  // namespace

std::vector<Relocation> read_relocations(const File& file, const Section& table) {
  std::vector<Relocation> all;
  for_each_relocation(file, table,
                      [&](const Relocation& relocation) { all.push_back(relocation); });
  return all;
}

bool needs_relocation(const File& file, const Section& section) {
  // A kernel linked with --emit-relocs keeps relocations that are already applied.
  return file.is_relocatable() && std::ranges::any_of(file.sections(), [&](const Section& table) {
           return applies_to(table, section);
         });
}

std::string_view undefined_symbol_at(const File& file, std::uint64_t address) {
  const Section* table = file.is_relocatable() ? file.find_section(SHT_SYMTAB) : nullptr;
  if (table == nullptr || address < first_undefined || address % undefined_room != 0) return {};
  const SymbolTable symbols(file, *table);
  const std::uint64_t index = (address - first_undefined) / undefined_room;
  return index < symbols.size() && !symbols[index].is_defined ? symbols[index].name : "";
}

void relocate(const File& file, const Section& section, std::span<std::uint8_t> contents) {
  const arch::Machine* machine = arch::find_machine(file.machine());
  const auto kinds = machine != nullptr ? machine->relocations : std::span<arch::Relocation>();

  for (const Section& table : file.sections()) {
    if (!applies_to(table, section)) continue;
    const ErrorPlace place{.file = file.path(), .section = std::string(table.name)};
    if (table.link >= file.sections().size()) {
      throw Error(ErrorCode::malformed, "the symbol table is missing", place);
    }
    const SymbolTable symbols(file, file.sections()[table.link]);
    // Nearly all of a debug section's refer to the same symbol as the one before.
    std::optional<std::uint32_t> last_symbol;
    std::uint64_t last_value = 0;

    for_each_relocation(file, table, [&](const Relocation& relocation) {
      if (relocation.type == 0) return;  // R_*_NONE
      const auto kind = std::ranges::find(kinds, relocation.type, &arch::Relocation::type);
      if (kind == kinds.end()) {
        throw Error(ErrorCode::unsupported,
                    format("relocation type {} of {} is not supported; link the file first",
                           relocation.type, arch::machine_name(file.machine())),
                    place);
      }
      if (relocation.symbol >= symbols.size() || relocation.offset > contents.size() ||
          kind->size > contents.size() - relocation.offset) {
        throw Error(ErrorCode::malformed, "a relocation is out of range", place);
      }
      if (std::exchange(last_symbol, relocation.symbol) != relocation.symbol) {
        const Symbol symbol = symbols[relocation.symbol];
        const bool needs_room = section.is_loaded() && !symbol.is_defined && relocation.symbol != 0;
        last_value =
            needs_room ? first_undefined + (relocation.symbol * undefined_room) : symbol.value;
      }
      std::uint64_t value = last_value;
      if (kind->pc_relative) value -= section.address + relocation.offset;
      std::uint8_t* at = &contents[relocation.offset];
      if (kind->size == 8) {
        apply<std::uint64_t>(at, value, relocation, file.order());
      } else {
        apply<std::uint32_t>(at, value, relocation, file.order());
      }
    });
  }
}

}  // namespace dverg::elf
