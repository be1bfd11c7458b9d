#include "capture/jit_map.h"

#include <algorithm>
#include <vector>

#include "capture/symbol_lines.h"

namespace dverg::capture {

bool is_backed_by_memory(std::string_view path) {
  constexpr std::string_view prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "/memfd:"};
  return std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); });
}

std::shared_ptr<const module::SymbolList> read_jit_map(std::string_view text) {
  std::vector<module::SymbolList::Entry> entries;
  for_each_symbol_line(text, [&](SymbolLine line) {
    const std::optional<std::uint64_t> address = line.hex();
    const std::optional<std::uint64_t> size = line.hex();
    if (address && size && !line.rest().empty()) entries.push_back({*address, *size, line.rest()});
  });
  return std::make_shared<const module::SymbolList>(entries);
}

}  // namespace dverg::capture
