#include "named_address.h"

#include <algorithm>

#include "words.h"

namespace dverg::cli {

NamedAddress NamedAddress::parse(std::string_view text) {
  const std::size_t plus = text.rfind('+');
  if (plus == std::string_view::npos || plus == 0) return {.name = text};
  std::string_view rest = text.substr(plus + 1);
  const auto offset = parse_number(trimmed(take_word(rest, [](char c) { return c == '/'; })));
  const auto size = parse_number(rest);
  if (!offset || (!size && !rest.empty())) return {.name = text};
  return {.name = trimmed(text.substr(0, plus)), .offset = *offset, .size = size};
}

std::vector<std::uint64_t> AddressFinder::find(const NamedAddress& wanted) {
  auto known = known_.find(wanted.name);
  if (known == known_.end()) known = known_.emplace(wanted.name, look_up(wanted.name)).first;
  const std::vector<SymbolInfo>& symbols = known->second;

  // The size tells static functions of one name apart. The kernel counts padding in it, so it may
  // fit none of them.
  const auto has_size = [&](const SymbolInfo& symbol) { return symbol.size == wanted.size; };
  const bool size_decides = std::ranges::any_of(symbols, has_size);
  std::vector<std::uint64_t> addresses;
  for (const SymbolInfo& symbol : symbols) {
    if (!size_decides || has_size(symbol)) addresses.push_back(symbol.address + wanted.offset);
  }
  return addresses;
}

std::vector<SymbolInfo> AddressFinder::look_up(std::string_view name) const {
  // Clients end each question with a line such as ",". That must not cost a search of all symbols.
  if (name.empty() || name.starts_with(',')) return {};
  std::vector<SymbolInfo> sections;
  for (const SectionInfo& section : module_.sections()) {
    if (section.loaded && section.name == name) {
      sections.push_back({section.name, section.address, section.size, section.executable});
    }
  }
  return sections.empty() ? module_.symbols_named(name) : sections;
}

}  // namespace dverg::cli
