#include "base/text.h"

#include <utility>

#include "base/characters.h"
#include "base/format.h"
#include "base/huge_pages.h"

namespace dverg {

void Text::grow(std::size_t count) {
  constexpr std::size_t smallest = 1024;
  const std::size_t capacity = std::max({smallest, 2 * capacity_, size_ + count});
  auto bytes = std::make_unique_for_overwrite<char[]>(capacity);
  prefer_huge_pages(bytes.get(), capacity);
  std::copy_n(bytes_.get(), size_, bytes.get());
  bytes_ = std::move(bytes);
  capacity_ = capacity;
}

Text& Text::escape(std::string_view text, Strays strays) {
  while (!text.empty()) {
    const auto [bytes, code] = take_character(text);
    // An 8-bit terminal takes a stray byte for the character of that number.
    if (is_control(code.value_or(as_bytes(bytes)[0])) || (!code && strays == Strays::escaped)) {
      for (const std::uint8_t byte : as_bytes(bytes)) add("\\x").add(to_hex({&byte, 1}));
    } else {
      add(bytes);
    }
  }
  return *this;
}

}  // namespace dverg
