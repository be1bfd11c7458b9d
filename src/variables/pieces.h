// Takes a part of an object's storage, and joins its pieces into one number.
#pragma once

#include <bit>
#include <cstdint>

#include "variables/storage.h"

namespace dverg::variables {

// Counted in the object's order: from the low bit of its first byte on a little-endian machine.
struct BitSpan {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Nothing bounds such an object: its parts may lie before or after it.
bool is_plain_memory(const Storage& storage);

// `whole_size` is in bits. What no piece covers is unavailable.
Storage slice(const Storage& whole, std::uint64_t whole_size, BitSpan part, std::endian order);

// The object's `size` bits, extended to 64.
Term join(const Storage& storage, std::uint64_t size, bool with_sign, std::endian order);

}  // namespace dverg::variables
