// What differs between processors, as data.
//
// To port dverg, add a file that defines a `Machine`, and list it in machine.cc. Linked files of
// any machine are symbolized without one. `relocations` adds relocatable files, `decode_stub` the
// names of PLT stubs, and `convention` stacks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "arch/calling_convention.h"
#include "base/bytes.h"

namespace dverg::arch {

// One that occurs in debug and unwind sections, or a kernel module's code: it stores symbol +
// addend.
struct Relocation {
  std::uint32_t type = 0;
  std::uint8_t size = 0;
  bool pc_relative = false;
};

// A stub of the procedure linkage table.
struct Stub {
  std::size_t size = 0;
  // The entry of the global offset table that it jumps through. The lazy half of a stub that is
  // split in two has none, and names its relocation instead.
  std::optional<std::uint64_t> slot{};
  std::optional<std::uint64_t> relocation_index{};
};

struct StubSite {
  Bytes code;  // up to the end of the section
  std::uint64_t address = 0;
  std::uint64_t got_address = 0;  // position-independent i386 code keeps it in a register
};

struct Machine {
  std::string_view name;
  std::uint16_t elf_number = 0;
  std::span<const Relocation> relocations{};
  // The stub that starts at the site, if one does. Stubs start at multiples of `stub_alignment`.
  std::optional<Stub> (*decode_stub)(const StubSite& site) = nullptr;
  std::size_t stub_alignment = 0;
  const CallingConvention* convention = nullptr;
};

extern const Machine x86_64;
extern const Machine i386;
extern const Machine aarch64;

// By e_machine. Null if it is not listed.
const Machine* find_machine(std::uint16_t elf_number);
std::string machine_name(std::uint16_t elf_number);

}  // namespace dverg::arch
