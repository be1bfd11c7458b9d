// A module's symbols, by name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/hash_map.h"
#include "base/lazy.h"
#include "module/symbols.h"

namespace dverg::module {

// All methods may be called from any thread.
class SymbolSearch {
 public:
  SymbolSearch(const Symbols& symbols, Arena& arena, unsigned threads)
      : symbols_(&symbols), arena_(&arena), threads_(threads) {}

  // At distinct addresses, lowest first. The name may be as stored, without its version, demangled,
  // or demangled without parameters.
  std::vector<Symbol> named(std::string_view name) const;
  // A few names that are spelled nearly like this one, nearest first.
  std::vector<std::string> near(std::string_view name) const;

  std::size_t memory_use() const;

 private:
  using Table = HashMap<std::string_view, absl::InlinedVector<const Symbol*, 1>>;

  const Table& stored_names() const;
  const Table& source_names() const;

  const Symbols* symbols_;
  Arena* arena_;
  unsigned threads_;
  Lazy<Table> stored_names_;
  Lazy<Table> source_names_;  // of mangled symbols, without parameters
};

}  // namespace dverg::module
