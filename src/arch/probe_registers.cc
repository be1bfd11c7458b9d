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

bool has_refused_x86_prefix(Bytes code) {
  constexpr std::string_view refused = "\xf0\x2e\x3e\x26\x36";  // lock, cs, ds, es, ss
  constexpr std::string_view allowed = "\xf2\xf3\x64\x65\x66\x67";
  for (const auto byte : code) {
    if (allowed.find(static_cast<char>(byte)) == std::string_view::npos)
      return refused.find(static_cast<char>(byte)) != std::string_view::npos;
  }
  return false;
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
    .has_refused_prefix = has_refused_x86_prefix,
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
    .has_refused_prefix = [](Bytes) { return false; },
};

}  // namespace

const ProbeRegisters* find_probe_registers(std::uint16_t elf_number) {
  if (elf_number == EM_X86_64) return &on_x86_64;
  return elf_number == EM_AARCH64 ? &on_aarch64 : nullptr;
}

}  // namespace dverg::arch
