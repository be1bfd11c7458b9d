// Compares the answers of a module that uses its index with those of one that does not.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "base/format.h"
#include "dverg/symbolizer.h"
#include "symbolize/resolver.h"

namespace dverg::test {

inline bool is_same(const Location& one, const Location& other) {
  const auto of_frame = [](const Frame& f) {
    return std::tie(f.function, f.file, f.declaration_file, f.line, f.column, f.discriminator,
                    f.declaration_line, f.inlined);
  };
  const auto rest = [](const Location& l) {
    return std::tie(l.symbol.name, l.symbol.address, l.symbol.size, l.function_address);
  };
  return std::ranges::equal(one.frames, other.frames, {}, of_frame, of_frame) &&
         std::ranges::equal(one.aliases, other.aliases) && rest(one) == rest(other);
}

// The first three ask for everything, each in one style of names.
inline std::vector<SymbolizeOptions> every_option() {
  std::vector<SymbolizeOptions> all;
  for (unsigned bits = 0; bits < 32; ++bits) {
    for (const NameStyle names : {NameStyle::qualified, NameStyle::linkage, NameStyle::bare}) {
      all.push_back({.names = names,
                     .inlines = (bits & 1) == 0,
                     .lines = (bits & 2) == 0,
                     .return_addresses = (bits & 4) != 0,
                     .declarations = (bits & 8) == 0,
                     .aliases = (bits & 16) == 0});
    }
  }
  return all;
}

// Empty if there is none. Asks in a batch, and one by one as stacks do.
inline std::string first_difference(const Module& indexed, const Module& plain,
                                    std::span<const std::uint64_t> addresses,
                                    const SymbolizeOptions& options) {
  const Locations expected = Symbolizer(plain).symbolize(addresses, options);
  const Locations found = Symbolizer(indexed).symbolize(addresses, options);
  Arena storage;
  symbolize::Resolver resolver(*indexed.state(), options, storage);
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    if (!is_same(found[i], expected[i]) ||
        (!options.return_addresses && !is_same(resolver.resolve(addresses[i]), expected[i])))
      return format("the answers at {:#x} differ", addresses[i]);
  }
  return {};
}

inline bool has_read_units(const Module& module) {
  const auto memory_of = [](const Module& one) {
    return one.state()->debug()->file().memory_use();
  };
  return memory_of(module) != memory_of(Module::open(module.path()));
}

}  // namespace dverg::test
