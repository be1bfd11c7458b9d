#pragma once

#include <elf.h>

#include <array>
#include <cstdint>
#include <span>

namespace dverg::arch {

// The DWARF numbers of the registers that take the first integers and pointers of a call, by
// e_machine. Empty if they are not known.
inline std::span<const std::uint8_t> argument_registers(std::uint16_t elf_number) {
  static constexpr std::array<std::uint8_t, 6> on_x86_64{5, 4, 1, 2, 8, 9};  // di si dx cx r8 r9
  static constexpr std::array<std::uint8_t, 8> on_aarch64{0, 1, 2, 3, 4, 5, 6, 7};
  if (elf_number == EM_X86_64) return on_x86_64;
  if (elf_number == EM_AARCH64) return on_aarch64;
  return {};
}

}  // namespace dverg::arch
