// From bytes to instructions, for each machine.
#pragma once

#include <cstdint>
#include <string>

#include "base/cursor.h"
#include "code/instruction.h"

namespace dverg::code {

// Any thread may use one.
struct Decoder {
  // Of the instruction at the start of the bytes, which are not empty. Bytes that are none give an
  // invalid one of the smallest size.
  Instruction (*decode)(Bytes code, std::uint64_t address) = nullptr;
  // The same, in the assembler's syntax. Null unless `describes_data`.
  std::string (*spell)(Bytes code, std::uint64_t address) = nullptr;
  // Or else only an instruction's size, flow and target are filled in.
  bool describes_data = false;
};

extern const Decoder x86_64_decoder;
extern const Decoder i386_decoder;
extern const Decoder aarch64_decoder;

// By e_machine. Null if there is none.
const Decoder* find_decoder(std::uint16_t elf_machine);

}  // namespace dverg::code
