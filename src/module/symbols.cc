#include "module/symbols.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <string>

#include "base/radix_sort.h"
#include "elf/plt.h"
#include "module/limits.h"

namespace dverg::module {
namespace {

// Sorting a kernel's symbols costs as much as this many passes over them.
constexpr unsigned scans_before_indexing = 8;

bool names_an_address(const elf::Symbol& symbol) {
  if (symbol.section == nullptr || !symbol.section->is_loaded()) return false;
  if (symbol.type == STT_FUNC || symbol.type == STT_OBJECT || symbol.type == STT_GNU_IFUNC) {
    return true;
  }
  // Assembly leaves symbols untyped. Those like $x and .L5 only mark places in it.
  return symbol.type == STT_NOTYPE && symbol.name[0] != '\0' && symbol.name[0] != '$' &&
         std::strncmp(symbol.name, ".L", 2) != 0;
}

std::uint8_t rank_of(const elf::Symbol& symbol) {
  const int binding = symbol.binding == STB_LOCAL ? 0 : 1 + (symbol.binding != STB_WEAK ? 1 : 0);
  return static_cast<std::uint8_t>((symbol.type != STT_NOTYPE ? 4 : 0) + binding);
}

struct Found {
  Symbol symbol;
  // Where it ends at the latest, if it has no size: code then runs up to the next symbol.
  std::uint64_t end;
};

Found describe(const elf::Symbol& symbol, const elf::SymbolTable& table) {
  const bool is_code = symbol.section->is_code() && symbol.type != STT_OBJECT;
  // The lowest bit of an ARM function's address only says that it is Thumb code.
  const bool has_mode_bit = symbol.type == STT_FUNC && table.file().machine() == EM_ARM;
  const std::uint64_t address = symbol.value & ~std::uint64_t{has_mode_bit ? 1U : 0U};
  std::uint64_t end = address + std::max<std::uint64_t>(symbol.size, 1);
  // Between dynamic symbols lie functions that the table does not list.
  if (symbol.size == 0 && is_code && !table.is_dynamic()) {
    end = symbol.section->address + symbol.section->size;
  }
  return {
      {symbol.name, address, symbol.size, rank_of(symbol), is_code, symbol.binding == STB_LOCAL},
      end};
}

// A symbol with a size beats a label inside it. Of equals, `malloc` beats `__libc_malloc`.
bool is_better(const Symbol& one, const Symbol& other) {
  const auto key = [](const Symbol& s) { return std::tuple(s.size != 0, s.address, s.rank); };
  if (key(one) != key(other)) return key(one) > key(other);
  const auto spelling = [](const Symbol& s) {
    return std::tuple(std::strspn(s.name, "_"), std::string_view(s.name));
  };
  return spelling(one) < spelling(other);
}

}  // namespace

Symbols::Symbols(std::vector<elf::SymbolTable> tables, const elf::File& binary, Arena& arena,
                 Warnings& warnings)
    : tables_(std::move(tables)), binary_(&binary), arena_(&arena), warnings_(&warnings) {
  for (const elf::Section& section : binary.sections()) {
    if (elf::holds_plt_stubs(section)) stub_sections_.push_back(&section);
  }
}

Symbols::Index Symbols::build(std::optional<std::uint64_t> near, Arena& arena) const {
  std::vector<Found> found;
  std::uint64_t nearest = 0;
  for (const elf::SymbolTable& table : tables_) {
    if (!near) found.reserve(found.size() + table.size());
    for (std::size_t i = 0; i < table.size(); ++i) {
      const elf::Symbol symbol = table[i];
      const bool is_far = near && ((symbol.value & ~std::uint64_t{1}) > *near ||
                                   (symbol.value < nearest && symbol.value + symbol.size <= *near));
      if (is_far || !names_an_address(symbol)) continue;
      const std::uint64_t address = found.emplace_back(describe(symbol, table)).symbol.address;
      if (near && address <= *near) nearest = std::max(nearest, address);
    }
  }
  radix_sort(std::span(found), [](const Found& one) { return one.symbol.address; });

  const std::span symbols = arena.make_array<Symbol>(found.size());
  std::vector<RangeIndex::Range> ranges;
  ranges.reserve(found.size());
  for (std::uint32_t first = 0, next = 0; first < found.size(); first = next) {
    while (next < found.size() && found[next].symbol.address == found[first].symbol.address) ++next;
    const std::uint64_t next_start =
        next < found.size() ? found[next].symbol.address : ~std::uint64_t{0};
    for (std::uint32_t i = first; i < next; ++i) {
      const auto& [symbol, end] = found[i];
      symbols[i] = symbol;
      ranges.push_back({symbol.address, symbol.size != 0 ? end : std::min(end, next_start), i});
    }
    // The best comes last, so that a look-up meets it first.
    std::sort(ranges.begin() + first, ranges.end(), [&](const auto& one, const auto& other) {
      return is_better(symbols[other.value], symbols[one.value]);
    });
  }
  return {symbols, RangeIndex(ranges, arena)};
}

Symbols::Index Symbols::build_stubs() const {
  std::vector<elf::PltStub> stubs;
  warnings_->guard([&] { stubs = elf::read_plt_stubs(*binary_); });
  std::vector<Symbol> symbols;
  std::vector<RangeIndex::Range> ranges;
  for (const elf::PltStub& stub : stubs) {
    std::string name(stub.target);
    if (name.empty()) {
      const Matches resolvers = index().at(stub.resolver);
      if (resolvers.empty() || resolvers.front().address != stub.resolver) continue;
      name = resolvers.front().name;
    }
    ranges.push_back(
        {stub.address, stub.address + stub.size, static_cast<std::uint32_t>(symbols.size())});
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the copy is followed by a NUL.
    symbols.push_back({arena_->copy_text(name + "@plt").data(), stub.address, stub.size, 0, true});
  }
  return {arena_->copy(symbols), RangeIndex(ranges, *arena_)};
}

const Symbols::Index& Symbols::index() const {
  return index_.get([&] { return build(std::nullopt, *arena_); });
}

const Symbols::Index& Symbols::stub_index() const {
  return stub_index_.get([&] { return build_stubs(); });
}

Symbols::Matches Symbols::Index::at(std::uint64_t address) const {
  Matches matches;
  bool is_complete = false;
  ranges.for_each_holding(address, [&](const RangeIndex::Range& range) {
    if (is_complete) return;
    const Symbol& symbol = symbols[range.value];
    if (!matches.empty() && matches.front().size != 0) {
      is_complete = symbol.size == 0 || symbol.address != matches.front().address;
    } else if (symbol.size != 0) {
      matches.clear();  // of labels inside it
    }
    if (!is_complete && matches.size() < limits::symbols_at_an_address) matches.push_back(symbol);
  });
  return matches;
}

bool Symbols::is_among_stubs(std::uint64_t address) const {
  return std::ranges::any_of(stub_sections_,
                             [&](const elf::Section* section) { return section->holds(address); });
}

Symbols::Matches Symbols::at(std::uint64_t address) const {
  if (is_among_stubs(address)) {
    if (Matches stub = stub_index().at(address); !stub.empty()) return stub;
  }
  if (index_.is_built() || scans_++ >= scans_before_indexing) return index().at(address);
  Arena scratch;
  return build(address, scratch).at(address);
}

}  // namespace dverg::module
