// The entries with which an optimizing compiler says what a call calls.
#pragma once

#include <cstdint>
#include <optional>

#include "dwarf/entry.h"

namespace dverg::dwarf {

struct CallSite {
  std::uint64_t return_address;
  Entry callee;
};

// Empty for any other entry, and for a call that does not name its callee.
inline std::optional<CallSite> read_call_site(const Entry& entry) {
  if (entry.tag() != Tag::call_site && entry.tag() != Tag::GNU_call_site) return std::nullopt;
  const auto [origin, after] = entry.tag() == Tag::call_site
                                   ? entry.values<At::call_origin, At::call_return_pc>()
                                   : entry.values<At::abstract_origin, At::low_pc>();
  const std::optional<Entry> callee =
      origin && after ? entry.unit().reference(origin) : std::nullopt;
  return callee ? std::optional(CallSite{entry.unit().address(after), *callee}) : std::nullopt;
}

}  // namespace dverg::dwarf
