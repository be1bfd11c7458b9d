#include "arch/jumps.h"

#include <elf.h>
#include <gtest/gtest.h>

#include "support/frame_writer.h"

namespace dverg::test {
namespace {

std::vector<int> targets(std::uint16_t machine, const std::string& code) {
  std::vector<int> found;
  for (int target = -64; target < 64; ++target) {
    if (arch::may_jump_to(machine, as_bytes(code), target)) found.push_back(target);
  }
  return found;
}

TEST(Jumps, FindsTheTargetsOfJumpsButNotOfCalls) {
  // jmp, je, near jmp, near jne, call.
  EXPECT_EQ(targets(EM_X86_64, bytes_of({0xeb, 0xfc, 0x74, 3, 0xe9, 1,    0, 0, 0, 0x0f,
                                         0x85, 5,    0,    0, 0,    0xe8, 9, 0, 0, 0})),
            (std::vector{-2, 7, 10, 20}));
  // b, b.ne, cbz, tbnz, bl.
  ByteWriter code;
  code.u32(0x17ff'ffff).u32(0x5400'0041).u32(0xb400'0040).u32(0x3700'0040).u32(0x9400'0004);
  EXPECT_EQ(targets(EM_AARCH64, code.bytes()), (std::vector{-4, 12, 16, 20}));
  EXPECT_TRUE(arch::may_jump_to(EM_RISCV, {}, 0));
}

}  // namespace
}  // namespace dverg::test
