#include "arch/calling_convention.h"

#include <algorithm>
#include <array>

#include "arch/machine.h"

namespace dverg {
namespace arch {

const CallingConvention& convention_of(Architecture architecture) {
  static constexpr std::array all{&x86_64_convention, &aarch64_convention, &i386_convention};
  return *all.at(static_cast<std::size_t>(architecture));
}

const CallingConvention* find_convention(std::uint16_t elf_number) {
  const Machine* machine = find_machine(elf_number);
  return machine != nullptr ? machine->convention : nullptr;
}

Registers read_registers(const CallingConvention& convention, RegisterLayout layout, Bytes words) {
  Registers registers(convention.architecture);
  const std::size_t size = convention.word_size;
  for (std::size_t i = 0; i < std::min(layout.size(), words.size() / size); ++i) {
    if (layout[i] == other_register) continue;
    const std::uint8_t* word = &words[i * size];
    registers.set(static_cast<std::uint8_t>(layout[i]),
                  size == 8 ? load<std::uint64_t>(word, std::endian::little)
                            : load<std::uint32_t>(word, std::endian::little));
  }
  return registers;
}

}  // namespace arch

std::optional<std::uint64_t> Registers::program_counter() const {
  return get(arch::convention_of(architecture_).program_counter);
}

std::optional<std::uint64_t> Registers::stack_pointer() const {
  return get(arch::convention_of(architecture_).stack_pointer);
}

std::optional<unsigned> register_number(Architecture architecture, std::string_view name) {
  const std::span names = arch::convention_of(architecture).register_names;
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<unsigned>(found - names.begin());
}

std::string_view register_name(Architecture architecture, std::uint64_t number) {
  const std::span names = arch::convention_of(architecture).register_names;
  return number < names.size() ? names[number] : std::string_view{};
}

}  // namespace dverg
