#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "dverg/thread_state.h"

namespace dverg::locals {

// Of up to 8 bytes. `memory` may be null.
inline std::optional<std::uint64_t> read_number(const Memory* memory, std::uint64_t address,
                                                unsigned size = 8) {
  std::array<std::uint8_t, 8> bytes{};
  if (memory == nullptr || !memory->read(address, std::span(bytes).first(size))) return {};
  return load<std::uint64_t>(bytes.data(), std::endian::little);
}

}  // namespace dverg::locals
