#include <elf.h>

#include <array>

#include "arch/machine.h"

namespace dverg::arch {
namespace {

constexpr std::array relocations{
    Relocation{R_AARCH64_ABS32, 4},        Relocation{R_AARCH64_ABS64, 8},
    Relocation{R_AARCH64_TLS_DTPREL, 8},   Relocation{R_AARCH64_PREL32, 4, true},
    Relocation{R_AARCH64_PREL64, 8, true},
};

// [bti c] adrp x16, page; ldr x17, [x16, offset]; [add x16, ...] [autia1716] br x17 [nop...]
std::optional<Stub> decode_stub(const StubSite& site) {
  constexpr std::uint32_t bti_c = 0xd503245f;
  constexpr std::uint32_t br_x17 = 0xd61f0220;
  constexpr std::uint32_t nop = 0xd503201f;
  constexpr std::size_t longest = 6;
  // Instructions are little-endian even where data is not.
  const auto word = [&](std::size_t index) -> std::uint32_t {
    if (index >= site.code.size() / 4) return 0;
    return load<std::uint32_t>(&site.code[index * 4], std::endian::little);
  };

  const std::size_t first = word(0) == bti_c ? 1 : 0;
  const std::uint32_t adrp = word(first);
  const std::uint32_t ldr = word(first + 1);
  if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) return std::nullopt;

  std::size_t count = first + 2;
  while (count < longest && word(count) != br_x17) ++count;
  if (count++ == longest) return std::nullopt;
  while (count < longest && word(count) == nop) ++count;

  const std::uint64_t pages = ((adrp >> 5 & 0x7ffff) << 2) | (adrp >> 29 & 3);
  const std::int64_t distance = static_cast<std::int64_t>(pages << 43) >> 31;
  const std::uint64_t page = ((site.address + (first * 4)) & ~std::uint64_t{0xfff}) + distance;
  return Stub{.size = count * 4, .slot = page + (std::uint64_t{ldr >> 10 & 0xfff} * 8)};
}

}  // namespace

constinit const Machine aarch64{
    .name = "aarch64",
    .elf_number = EM_AARCH64,
    .relocations = relocations,
    .decode_stub = decode_stub,
    .stub_alignment = 4,
    .convention = &aarch64_convention,
};

}  // namespace dverg::arch
