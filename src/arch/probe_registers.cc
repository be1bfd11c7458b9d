#include "arch/probe_registers.h"

#include <elf.h>

#include <array>

namespace dverg::arch {
namespace {

constexpr auto x86_64_names =
    std::to_array<std::string_view>({"ax", "dx", "cx", "bx", "si", "di", "bp", "sp", "r8", "r9",
                                     "r10", "r11", "r12", "r13", "r14", "r15"});
constexpr auto x86_64_others = std::to_array<std::string_view>({"flags", "orig_ax", "cs", "ss"});

constexpr auto aarch64_names = std::to_array<std::string_view>(
    {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
     "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
     "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp"});
constexpr auto aarch64_others = std::to_array<std::string_view>({"lr", "pstate"});

bool refuses_x86_uprobe(Bytes code) {
  // The prefixes lock, cs, ds, es and ss; then traps, port accesses, and what 64-bit code lacks.
  constexpr std::string_view refused =
      "\xf0\x2e\x3e\x26\x36"
      "\xcc\xcd\xcf\xf1\xf4\xfa\xfb\x6c\x6d\x6e\x6f\xe4\xe5\xe6\xe7\xec\xed\xee\xef"
      "\x06\x07\x0e\x16\x17\x1e\x1f\x27\x2f\x37\x3f\x60\x61\x62\x82\x9a\xce\xd4\xd5\xd6\xea";
  constexpr std::size_t refused_prefixes = 5;
  const std::string_view text = as_text(code);
  std::size_t at = text.find_first_not_of("\xf2\xf3\x64\x65\x66\x67");
  if (at == std::string_view::npos) return false;
  if (refused.find(text[at]) < refused_prefixes) return true;
  if ((code[at] & 0xf0) == 0x40) {
    ++at;
  } else if (const std::size_t form = std::string_view("\xc5\xc4\x62").find(text[at]); form < 3) {
    // Linux looks up the opcode after a VEX or EVEX prefix among the plain ones, and so takes
    // vmovdqu for outs.
    at += 2 + form;
  }
  return at < text.size() && refused.find(text[at], refused_prefixes) != std::string_view::npos;
}

constexpr ProbeRegisters on_x86_64{
    .names = x86_64_names,
    .program_counter = "ip",
    .other_names = x86_64_others,
    .first_vector = 17,
    .vector_name = "xmm",
    .result = 0,
    .second_result = 1,
    .returns_result_address = true,
    .return_address = "$stack0",
    .refuses_uprobe = refuses_x86_uprobe,
};
constexpr ProbeRegisters on_aarch64{
    .names = aarch64_names,
    .program_counter = "pc",
    .other_names = aarch64_others,
    .first_vector = 64,
    .vector_name = "v",
    .result = 0,
    .second_result = 1,
    .returns_result_address = false,
    .return_address = "%lr",
    .refuses_uprobe = [](Bytes) { return false; },
};

}  // namespace

const ProbeRegisters* find_probe_registers(std::uint16_t elf_number) {
  if (elf_number == EM_X86_64) return &on_x86_64;
  return elf_number == EM_AARCH64 ? &on_aarch64 : nullptr;
}

}  // namespace dverg::arch
