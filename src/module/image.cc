#include "module/image.h"

#include "base/format.h"
#include "elf/notes.h"
#include "module/module.h"

namespace dverg::module {

Image::Contents Image::open() const {
  try {
    return open_ ? open_() : Contents{};
  } catch (const Error& error) {
    return {.failure = error};
  }
}

std::string Image::build_id() const {
  if (!build_id_.empty() || module() == nullptr) return build_id_;
  return to_hex(elf::build_id(module()->binary()));
}

std::optional<std::uint64_t> Image::code_address(std::uint64_t offset) const {
  if (module() == nullptr) return std::nullopt;
  if (const std::optional<std::uint64_t> base = contents().base_address) {
    return offset < contents().code_size ? std::optional(*base + offset) : std::nullopt;
  }
  // lld's segments share pages of the file, and each has its own distance from offset to address.
  for (const elf::Segment& segment : module()->binary().segments()) {
    if (segment.is_code() && offset - segment.offset < segment.memory_size) {
      return segment.address + (offset - segment.offset);
    }
  }
  return std::nullopt;
}

}  // namespace dverg::module
