#include "capture/kallsyms.h"

#include <algorithm>

#include "base/read_file.h"
#include "capture/symbol_lines.h"
#include "dverg/error.h"

namespace dverg::capture {

Kallsyms::Kallsyms(const std::string& path) : text_(read_file(path) + '\n') {
  for_each_symbol_line(text_, [&](SymbolLine line) {
    const std::uint64_t address = line.hex().value_or(0);
    const std::string_view type = line.word();
    const std::string_view name = line.word();
    if (address == 0 || type.size() != 1 || name.empty()) return;
    lines_.push_back({address, name, line.word(), type.front()});
  });
  if (lines_.empty()) {
    throw Error(ErrorCode::wrong_format, "it lists no kernel addresses: read it as root",
                {.file = path});
  }
  std::ranges::stable_sort(lines_, {}, &Line::address);
}

std::optional<std::uint64_t> Kallsyms::address_of(std::string_view name) const {
  const auto found = std::ranges::find_if(
      lines_, [&](const Line& line) { return line.name == name && line.owner.empty(); });
  return found == lines_.end() ? std::nullopt : std::optional(found->address);
}

std::vector<module::SymbolList::Entry> Kallsyms::functions(std::string_view owner,
                                                           std::uint64_t slide,
                                                           std::uint64_t end) const {
  // Of the names of one address: global before local, then the one with fewest underscores.
  const auto rank = [](const Line& line) {
    return std::pair(line.type != 'T', line.name.find_first_not_of('_'));
  };
  std::vector<module::SymbolList::Entry> entries;
  for (auto line = lines_.begin(); line != lines_.end();) {
    const Line* best = nullptr;
    const std::uint64_t address = line->address;
    for (; line != lines_.end() && line->address == address; ++line) {
      const bool is_code = std::string_view("tTwW").find(line->type) != std::string_view::npos &&
                           line->name != "_etext" && line->name != "_einittext";
      if (is_code && line->owner == owner && (best == nullptr || rank(*line) < rank(*best))) {
        best = &*line;
      }
    }
    const std::uint64_t stop = line == lines_.end() ? end : std::min(end, line->address + slide);
    if (best != nullptr && address + slide < stop) {
      entries.push_back({address + slide, stop - (address + slide), best->name});
    }
  }
  return entries;
}

}  // namespace dverg::capture
