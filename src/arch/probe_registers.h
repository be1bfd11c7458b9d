// What the kernel's probe events know of each machine.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/bytes.h"

namespace dverg::arch {

struct ProbeRegisters {
  // By DWARF number, as a fetch argument spells them. A probe can read no others.
  std::span<const std::string_view> names;
  std::string_view program_counter;
  std::span<const std::string_view> other_names;  // which only raw arguments use
  // For messages: the first 16 vector registers.
  std::uint8_t first_vector;
  std::string_view vector_name;
  // Where a function leaves the first and second word of an integer result.
  std::uint8_t result;
  std::uint8_t second_result;
  bool returns_result_address;      // of a struct that is returned in memory
  std::string_view return_address;  // its fetch, at a function's entry and exits
  // Whether a uprobe is refused at the instruction that starts `code`.
  bool (*refuses_uprobe)(Bytes code);
};

// By e_machine. Null if probes cannot be defined for it.
const ProbeRegisters* find_probe_registers(std::uint16_t elf_number);

}  // namespace dverg::arch
