#include "locals/wide_registers.h"

#include <elf.h>

#include "locals/memory_reading.h"

namespace dverg::locals {
namespace {

constexpr std::uint64_t xmm0 = 17;
constexpr std::uint64_t st0 = 33;
constexpr std::uint64_t v0 = 64;
constexpr std::size_t slot_size = 16;

// In the area that `xsave` writes. `fxsave` writes what lies before the header.
constexpr std::size_t st_offset = 32;
constexpr std::size_t xmm_offset = 160;
constexpr std::size_t header_offset = 512;
constexpr std::size_t upper_ymm_offset = 576;
constexpr std::uint8_t uses_upper_ymm = 4;

void append_slot(std::vector<std::uint8_t>& bytes, Bytes state, std::size_t first,
                 std::uint64_t index) {
  const std::size_t offset = first + (index * slot_size);
  if (offset + slot_size > state.size()) return;
  for (const std::uint8_t byte : state.subspan(offset, slot_size)) bytes.push_back(byte);
}

}  // namespace

bool is_x87(std::uint16_t machine, std::uint64_t number) {
  return machine == EM_X86_64 && number - st0 < 8;
}

bool is_wide(std::uint16_t machine, std::uint64_t number) {
  return is_x87(machine, number) || (machine == EM_X86_64 && number - xmm0 < 16) ||
         (machine == EM_AARCH64 && number - v0 < 32);
}

std::vector<std::uint8_t> wide_register(std::uint16_t machine, Bytes state, std::uint64_t number) {
  std::vector<std::uint8_t> bytes;
  if (!is_wide(machine, number)) return bytes;
  if (machine == EM_AARCH64) {
    append_slot(bytes, state, 0, number - v0);
  } else if (is_x87(machine, number)) {
    append_slot(bytes, state, st_offset, number - st0);
  } else {
    append_slot(bytes, state, xmm_offset, number - xmm0);
    if (state.size() < upper_ymm_offset + (16 * slot_size)) return bytes;
    if ((state[header_offset] & uses_upper_ymm) != 0)
      append_slot(bytes, state, upper_ymm_offset, number - xmm0);
    bytes.resize(2 * slot_size);  // halves that are not in use are zero
  }
  return bytes;
}

std::vector<std::uint8_t> interrupted_state(const Registers& at_return, const Memory& memory) {
  constexpr std::uint64_t pointer_offset = 224;  // of uc_mcontext.fpregs, in a ucontext_t
  const std::optional context = at_return.stack_pointer();
  if (at_return.architecture() != Architecture::x86_64 || !context) return {};
  const std::optional address = read_number(&memory, *context + pointer_offset);
  std::vector<std::uint8_t> state(header_offset);
  if (!address || !memory.read(*address, state)) state.clear();
  return state;
}

}  // namespace dverg::locals
