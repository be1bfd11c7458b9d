#include "base/byte_search.h"

#include <array>
#include <bit>
#include <cstdint>

#include "base/bytes.h"

namespace dverg {

std::size_t find_bytes(std::string_view text, std::string_view needle, std::size_t from) {
  using Lanes = std::uint8_t __attribute__((vector_size(16)));
  constexpr std::size_t block = 4 * sizeof(Lanes);
  if (needle.size() < 2) return text.find(needle, from);

  // Three of its bytes are compared at each place of a block at once. Few blocks pass.
  const Bytes wanted = as_bytes(needle);
  const std::size_t middle = (wanted.size() - 1) / 2;
  const std::size_t last = wanted.size() - 1;
  const Lanes firsts = Lanes{} + wanted[0];
  const Lanes middles = Lanes{} + wanted[middle];
  const Lanes lasts = Lanes{} + wanted[last];
  const auto test = [&](const std::uint8_t* at) {
    return (load<Lanes>(at) == firsts) & (load<Lanes>(at + middle) == middles) &
           (load<Lanes>(at + last) == lasts);
  };
  for (; from < text.size() && text.size() - from >= block + last; from += block) {
    const std::uint8_t* at = as_bytes(text).data() + from;
    __builtin_prefetch(at + 2048);
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(test(at) | test(at + 16) |
                                                                    test(at + 32) | test(at + 48));
    if ((halves[0] | halves[1]) == 0) [[likely]]
      continue;
    const std::size_t found = text.substr(from, block + last).find(needle);
    if (found != std::string_view::npos) return from + found;
  }
  return text.find(needle, from);
}

}  // namespace dverg
