#include "dverg/symbolizer.h"

#include "symbolize/batch.h"
#include "symbolize/resolver.h"

namespace dverg {

Locations Symbolizer::symbolize(std::span<const std::uint64_t> addresses,
                                const SymbolizeOptions& options) const {
  struct Storage {
    Storage(const Module& owner, std::span<const std::uint64_t> asked, const SymbolizeOptions& how)
        : module(owner), batch(*owner.state(), asked, how) {}
    Module module;
    symbolize::Batch batch;
  };
  auto storage = std::make_shared<const Storage>(module_, addresses, options);
  const std::span locations = storage->batch.locations();
  return {locations, std::move(storage)};
}

std::optional<SymbolMatch> Symbolizer::symbol_at(std::uint64_t address, NameStyle names) const {
  const module::Symbols::Matches symbols = module_.state()->symbols().at(address);
  if (symbols.empty()) return std::nullopt;
  return symbolize::to_match(*module_.state(), symbols.front(), names);
}

std::optional<SourceLine> Symbolizer::variable_declaration(std::uint64_t address) const {
  return symbolize::find_variable_line(*module_.state(), address);
}

}  // namespace dverg
