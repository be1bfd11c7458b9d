#pragma once

#include <array>
#include <iterator>
#include <vector>

#include "base/parallel.h"
#include "dwarf/name_filter.h"
#include "dwarf/read_ahead.h"
#include "module/module.h"

namespace dverg::module {

// Joins, in the order of the file, the vectors that `search(unit)` gives for each unit but type
// units. It runs on all threads. A damaged unit leaves a warning. With a `stem`, it may pass over
// units that have no entry of that name.
template <typename Result, typename Search>
std::vector<Result> search_units(const Module& module, const Search& search,
                                 std::string_view stem = {}) {
  if (module.debug() == nullptr) return {};
  const dwarf::File& file = module.debug()->file();
  const dwarf::ReadAhead read_ahead(file, ~std::uint64_t{0});
  const dwarf::NameFilter filter(file, std::array{std::string(stem)});
  const auto slots = file.units();
  std::vector<std::vector<Result>> by_unit(slots.size());
  parallel_for(slots.size(), module.options().threads, [&](std::size_t index, unsigned) {
    if (slots[index]->header().is_type_unit()) return;
    module.warnings().guard([&] {
      if (filter.passes(*slots[index])) by_unit[index] = search(slots[index]->open().full());
    });
  });
  std::vector<Result> all;
  for (std::vector<Result>& some : by_unit) std::ranges::move(some, std::back_inserter(all));
  return all;
}

}  // namespace dverg::module
