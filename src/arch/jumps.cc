#include "arch/jumps.h"

#include <elf.h>

namespace dverg::arch {
namespace {

bool x86_jumps_to(Bytes code, std::int64_t target) {
  for (std::size_t at = 0; at + 2 <= code.size(); ++at) {
    const std::int64_t distance = target - static_cast<std::int64_t>(at);
    const bool is_short = code[at] == 0xeb || code[at] >> 4 == 7;
    if (is_short && static_cast<std::int8_t>(code[at + 1]) + 2 == distance) return true;
    const bool is_near =
        code[at] == 0xe9 || (code[at] >> 4 == 8 && at != 0 && code[at - 1] == 0x0f);
    if (is_near && at + 5 <= code.size() &&
        load<std::int32_t>(&code[at + 1], std::endian::little) == distance - 5)
      return true;
  }
  return false;
}

bool aarch64_jumps_to(Bytes code, std::int64_t target) {
  for (std::size_t at = 0; at + 4 <= code.size(); at += 4) {
    const auto word = load<std::uint32_t>(&code[at], std::endian::little);
    const auto leads_there = [&](unsigned first, unsigned count) {
      const std::int64_t words =
          static_cast<std::int32_t>(word << (32 - first - count)) >> (32 - count);
      return static_cast<std::int64_t>(at) + (4 * words) == target;
    };
    const unsigned group = word >> 25 & 0x3f;
    if (word >> 26 == 0b000101 && leads_there(0, 26)) return true;                     // b
    if ((word >> 24 == 0x54 || group == 0b011010) && leads_there(5, 19)) return true;  // b.eq, cbz
    if (group == 0b011011 && leads_there(5, 14)) return true;                          // tbz
  }
  return false;
}

}  // namespace

bool may_jump_to(std::uint16_t elf_machine, Bytes code, std::int64_t target) {
  if (elf_machine == EM_X86_64 || elf_machine == EM_386) return x86_jumps_to(code, target);
  return elf_machine != EM_AARCH64 || aarch64_jumps_to(code, target);
}

}  // namespace dverg::arch
