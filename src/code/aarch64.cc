// AArch64's branches. Its other instructions are not yet told apart.
#include "code/decoder.h"

namespace dverg::code {
namespace {

Instruction decode(Bytes code, std::uint64_t address) {
  if (code.size() < 4) {
    return {.address = address,
            .size = static_cast<std::uint8_t>(code.size()),
            .flow = Flow::stop,
            .is_valid = false};
  }
  Instruction result{.address = address, .size = 4};
  // Instructions are little-endian even where data is not.
  const auto word = load<std::uint32_t>(code.data(), std::endian::little);
  const auto leads = [&](Flow flow, unsigned first, unsigned count) {
    const std::int64_t words =
        static_cast<std::int32_t>(word << (32 - first - count)) >> (32 - count);
    result.flow = flow;
    result.constant = static_cast<std::int64_t>(address + (4 * words));
  };
  const unsigned group = word >> 25 & 0x3f;
  if (group >> 1 == 0b00101) {  // b, bl
    leads(word >> 31 != 0 ? Flow::call : Flow::jump, 0, 26);
  } else if (word >> 24 == 0x54 || group == 0b011010) {  // b.eq, cbz
    leads(Flow::branch, 5, 19);
  } else if (group == 0b011011) {  // tbz
    leads(Flow::branch, 5, 14);
  } else if (word >> 25 == 0b1101011) {  // br, blr, ret, and their authenticating forms
    const unsigned kind = word >> 21 & 7;
    result.flow = kind == 0 ? Flow::indirect_jump : kind == 1 ? Flow::indirect_call : Flow::return_;
  } else if (word >> 21 == 0b11010100001 || word >> 16 == 0) {  // brk, udf
    result.flow = Flow::stop;
  } else if (word == 0xd503201f) {
    result.operation = Operation::nothing;
  }
  return result;
}

}  // namespace

constinit const Decoder aarch64_decoder{.decode = decode};

}  // namespace dverg::code
