#include <algorithm>
#include <array>
#include <numeric>

#include "arch/calling_convention.h"

namespace dverg::arch {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view names[] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",  "pc",
};

// The kernel saves them in DWARF's order everywhere.
constexpr auto layout = [] {
  std::array<std::int8_t, std::size(names)> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

// mov x8, #rt_sigreturn; svc 0. A siginfo, the start of a ucontext and the fault's address come
// before the registers.
constexpr auto rt_sigreturn = "\x68\x11\x80\xd2\x01\0\0\xd4"sv;
constexpr std::uint16_t context_offset = 128 + 176 + 8;
constexpr SignalReturn signal_returns[] = {{rt_sigreturn, 0, context_offset},
                                           {rt_sigreturn, 4, context_offset}};

std::uint32_t instruction_at(Bytes code, std::size_t position) {
  if (code.size() < 4 || position > code.size() - 4) return 0;
  return load<std::uint32_t>(&code[position], std::endian::little);
}

std::optional<CallInstruction> call_before(Bytes code) {
  const std::uint32_t call = instruction_at(code, code.size() - 4);
  if (call >> 26 == 0b100101) {  // bl
    return CallInstruction{(std::int64_t{static_cast<std::int32_t>(call << 6)} >> 4) - 4};
  }
  const bool is_indirect = (call & 0xfeff'f000) == 0xd63f'0000;  // blr, with or without a key
  return is_indirect ? std::optional(CallInstruction{}) : std::nullopt;
}

bool is_hint(std::uint32_t instruction) { return (instruction & 0xffff'f01f) == 0xd503'201f; }
bool is_return(std::uint32_t instruction) { return (instruction & 0xffff'f000) == 0xd65f'0000; }
bool is_branch(std::uint32_t instruction) { return (instruction >> 26 & 7) == 0b101; }

std::size_t landing_pad(Bytes code) { return is_hint(instruction_at(code, 0)) ? 4 : 0; }

std::size_t padding(Bytes code) { return instruction_at(code, 0) == 0xd503'201f ? 4 : 0; }

FrameShape function_shape(Bytes code, std::size_t position) {
  constexpr std::size_t longest_prologue = 64;
  std::size_t start = 0;
  while (is_hint(instruction_at(code, start))) start += 4;  // bti, paciasp
  if (position <= start || is_return(instruction_at(code, position))) {
    return {FrameShape::Kind::unlinked};
  }
  if (position % 4 != 0 || position > code.size()) return {};
  for (std::size_t at = position - 4; at > start; at -= 4) {
    const std::uint32_t instruction = instruction_at(code, at);
    if ((instruction & 0xfe40'7c1f) == 0xa840'781d) return {};  // ldp x29, x30: an epilogue
    if (is_branch(instruction) && !is_hint(instruction)) break;
  }
  for (std::size_t at = start; at < std::min(position, longest_prologue); at += 4) {
    const std::uint32_t instruction = instruction_at(code, at);
    const bool links = (instruction & 0xffc0'03ff) == 0x9100'03fd;  // add x29, sp, #n
    if (links) return {FrameShape::Kind::linked};
    if (is_branch(instruction) && !is_hint(instruction)) break;
  }
  return {};
}

// Only the table's header touches the stack, with stp x16, x30, [sp, #-16]!.
FrameShape stub_shape(Bytes code, std::size_t position) {
  constexpr std::size_t header_size = 32;
  const std::size_t start = landing_pad(code);
  const bool pushed =
      instruction_at(code, start) == 0xa9bf'7bf0 && position > start && position < header_size;
  return {FrameShape::Kind::unlinked, static_cast<std::uint8_t>(pushed ? 16 : 0)};
}

}  // namespace

constinit const CallingConvention aarch64_convention{
    .architecture = Architecture::aarch64,
    .word_size = 8,
    .register_names = names,
    .program_counter = 32,
    .stack_pointer = 31,
    .frame_pointer = 29,
    .link_register = 30,
    .preserved = 0x7ffU << 19,  // x19 to x29
    .perf_registers = layout,
    .thread_registers = layout,
    .signal_registers = layout,
    .signal_returns = signal_returns,
    .call_before = call_before,
    .landing_pad = landing_pad,
    .padding = padding,
    .function_shape = function_shape,
    .stub_shape = stub_shape,
};

}  // namespace dverg::arch
