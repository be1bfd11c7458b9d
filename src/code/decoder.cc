#include "code/decoder.h"

#include <elf.h>

namespace dverg::code {

const Decoder* find_decoder(std::uint16_t elf_machine) {
  switch (elf_machine) {
    case EM_X86_64:
      return &x86_64_decoder;
    case EM_386:
      return &i386_decoder;
    case EM_AARCH64:
      return &aarch64_decoder;
    default:
      return nullptr;
  }
}

}  // namespace dverg::code
