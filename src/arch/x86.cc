#include <elf.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "arch/machine.h"

namespace dverg::arch {
namespace {

constexpr std::array x86_64_relocations{
    Relocation{R_X86_64_32, 4},         Relocation{R_X86_64_64, 8},
    Relocation{R_X86_64_32S, 4},        Relocation{R_X86_64_DTPOFF32, 4},
    Relocation{R_X86_64_DTPOFF64, 8},   Relocation{R_X86_64_PC32, 4, true},
    Relocation{R_X86_64_PC64, 8, true}, Relocation{R_X86_64_PLT32, 4, true},
};

constexpr std::array i386_relocations{
    Relocation{R_386_32, 4},
    Relocation{R_386_TLS_LDO_32, 4},
    Relocation{R_386_PC32, 4, true},
};

// Steps through the instructions of a stub.
class Matcher {
 public:
  explicit Matcher(Bytes code) : code_(code) {}

  bool match(std::initializer_list<std::uint8_t> bytes) {
    if (code_.size() - length_ < bytes.size() ||
        !std::ranges::equal(bytes, code_.subspan(length_, bytes.size()))) {
      return false;
    }
    length_ += bytes.size();
    return true;
  }

  std::optional<std::int64_t> operand_of(std::initializer_list<std::uint8_t> opcode) {
    if (code_.size() - length_ < opcode.size() + 4 || !match(opcode)) return std::nullopt;
    length_ += 4;
    return load<std::int32_t>(&code_[length_ - 4], std::endian::little);
  }

  std::size_t length() const { return length_; }

 private:
  Bytes code_;
  std::size_t length_ = 0;
};

// The linkers' stubs are all: [endbr] [mov index (mold)] [bnd] jmp *slot [push index; jmp first].
// With branch tracking, the part in the last brackets is a stub of its own.
template <bool is_64_bit>
std::optional<Stub> decode_stub(const StubSite& site) {
  constexpr std::uint8_t push = 0x68;
  Matcher code(site.code);
  const bool tracked = code.match({0xf3, 0x0f, 0x1e, is_64_bit ? 0xfa : 0xfb});
  if (const auto operand = tracked ? code.operand_of({push}) : std::nullopt) {
    return Stub{.size = 16, .relocation_index = *operand / (is_64_bit ? 1 : sizeof(Elf32_Rel))};
  }
  const bool loads_index =
      (is_64_bit ? code.operand_of({0x41, 0xbb}) : code.operand_of({0xb9})).has_value();
  code.match({0xf2});

  std::uint64_t slot = 0;
  if (const auto operand = code.operand_of({0xff, 0x25})) {
    slot = is_64_bit ? site.address + code.length() + *operand : *operand;
  } else if (const auto offset = is_64_bit ? std::nullopt : code.operand_of({0xff, 0xa3})) {
    slot = site.got_address + *offset;
  } else {
    return std::nullopt;
  }
  return Stub{.size = tracked || loads_index || code.match({push}) ? 16U : 8U,
              .slot = is_64_bit ? slot : slot & 0xffff'ffff};
}

}  // namespace

constinit const Machine x86_64{
    .name = "x86-64",
    .elf_number = EM_X86_64,
    .relocations = x86_64_relocations,
    .decode_stub = decode_stub<true>,
    .stub_alignment = 8,
    .convention = &x86_64_convention,
};

constinit const Machine i386{
    .name = "i386",
    .elf_number = EM_386,
    .relocations = i386_relocations,
    .decode_stub = decode_stub<false>,
    .stub_alignment = 8,
    .convention = &i386_convention,
};

}  // namespace dverg::arch
