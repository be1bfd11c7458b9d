#include "arch/machine.h"

#include <elf.h>

#include <array>

#include "base/format.h"

namespace dverg::arch {
namespace {

constexpr std::array powerpc_relocations{Relocation{R_PPC_ADDR32, 4}, Relocation{R_PPC_UADDR32, 4},
                                         Relocation{R_PPC_REL32, 4, true}};
// R_BPF_64_ABS64 and R_BPF_64_ABS32, which <elf.h> lacks.
constexpr std::array bpf_relocations{Relocation{2, 8}, Relocation{3, 4}};

constexpr std::array known_by_name{
    Machine{.name = "arm", .elf_number = EM_ARM},
    Machine{.name = "mips", .elf_number = EM_MIPS},
    Machine{.name = "powerpc", .elf_number = EM_PPC, .relocations = powerpc_relocations},
    Machine{.name = "powerpc64", .elf_number = EM_PPC64},
    Machine{.name = "riscv", .elf_number = EM_RISCV},
    Machine{.name = "s390", .elf_number = EM_S390},
    Machine{.name = "bpf", .elf_number = EM_BPF, .relocations = bpf_relocations},
};

}  // namespace

const Machine* find_machine(std::uint16_t elf_number) {
  for (const Machine* machine : {&x86_64, &aarch64, &i386}) {
    if (machine->elf_number == elf_number) return machine;
  }
  for (const Machine& machine : known_by_name) {
    if (machine.elf_number == elf_number) return &machine;
  }
  return nullptr;
}

std::string machine_name(std::uint16_t elf_number) {
  const Machine* machine = find_machine(elf_number);
  return machine != nullptr ? std::string(machine->name) : format("machine {}", elf_number);
}

}  // namespace dverg::arch
