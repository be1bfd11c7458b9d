#include "elf/plt.h"

#include <algorithm>

#include "arch/machine.h"
#include "elf/relocations.h"
#include "elf/symbol_table.h"

namespace dverg::elf {
namespace {

struct Slots {
  std::vector<ImportSlot> by_address;
  std::vector<std::uint64_t> lazy;  // addresses, in the order of the PLT's own relocations
};

Slots read_slots(const File& file) {
  Slots slots;
  for (const Section& table : file.sections()) {
    if (!holds_relocations(table) || !table.is_loaded() || table.link >= file.sections().size()) {
      continue;
    }
    const bool is_lazy = table.name.ends_with(".plt");
    const SymbolTable symbols(file, file.sections()[table.link]);
    for (const Relocation& relocation : read_relocations(file, table)) {
      if (is_lazy) slots.lazy.push_back(relocation.offset);
      if (relocation.symbol != 0 && relocation.symbol < symbols.size()) {
        slots.by_address.push_back(
            {relocation.offset, symbols[relocation.symbol].name, 0, relocation.type});
      } else if (relocation.has_addend) {
        slots.by_address.push_back({relocation.offset,
                                    {},
                                    static_cast<std::uint64_t>(relocation.addend),
                                    relocation.type});
      }
    }
  }
  std::ranges::stable_sort(slots.by_address, {}, &ImportSlot::address);
  return slots;
}

}  // namespace

std::vector<ImportSlot> read_import_slots(const File& file) { return read_slots(file).by_address; }

bool holds_plt_stubs(const Section& section) {
  return section.is_code() && (section.name.starts_with(".plt") || section.name == ".iplt");
}

std::vector<PltStub> read_plt_stubs(const File& file) {
  std::vector<PltStub> stubs;
  const arch::Machine* machine = arch::find_machine(file.machine());
  if (machine == nullptr || machine->decode_stub == nullptr) return stubs;
  const Slots slots = read_slots(file);
  const Section* got = file.find_section(".got.plt");
  if (got == nullptr) got = file.find_section(".got");

  for (const Section& section : file.sections()) {
    if (!holds_plt_stubs(section)) continue;
    const Bytes code = file.stored_bytes(section);
    for (std::size_t offset = 0; offset < code.size();) {
      const std::uint64_t address = section.address + offset;
      std::optional<arch::Stub> stub =
          machine->decode_stub({code.subspan(offset), address, got != nullptr ? got->address : 0});
      offset += stub ? stub->size : machine->stub_alignment;
      if (!stub) continue;
      if (stub->relocation_index && *stub->relocation_index < slots.lazy.size()) {
        stub->slot = slots.lazy[*stub->relocation_index];
      }
      if (!stub->slot) continue;
      const auto slot =
          std::ranges::lower_bound(slots.by_address, *stub->slot, {}, &ImportSlot::address);
      if (slot != slots.by_address.end() && slot->address == *stub->slot) {
        stubs.push_back({address, stub->size, slot->target, slot->resolver});
      }
    }
  }
  return stubs;
}

}  // namespace dverg::elf
