// A module's symbols, by address.
#pragma once

#include <absl/container/inlined_vector.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/lazy.h"
#include "base/range_index.h"
#include "base/warnings.h"
#include "elf/symbol_table.h"

namespace dverg::module {

struct Symbol {
  const char* name = "";
  std::uint64_t address = 0;
  std::uint64_t size = 0;  // as stated; assembly often leaves it 0
  std::uint8_t rank = 0;   // among those at one address, the highest names it
  bool is_code = false;
  bool is_local = false;
};

// All methods may be called from any thread.
class Symbols {
 public:
  using Matches = absl::InlinedVector<Symbol, 4>;

  // Stubs are read from `binary`, as a debug file holds no code.
  Symbols(std::vector<elf::SymbolTable> tables, const elf::File& binary, Arena& arena,
          Warnings& warnings);

  // The symbol that names the address, then the others that start where it does.
  Matches at(std::uint64_t address) const;

  bool is_among_stubs(std::uint64_t address) const;

  // Builds the index now, rather than after the first few look-ups.
  std::span<const Symbol> all() const { return index().symbols; }
  std::span<const Symbol> stubs() const { return stub_index().symbols; }

 private:
  struct Index {
    std::span<const Symbol> symbols;
    RangeIndex ranges;
    Matches at(std::uint64_t address) const;
  };

  const Index& index() const;
  const Index& stub_index() const;
  // With an address, only the symbols that could name it.
  Index build(std::optional<std::uint64_t> near, Arena& arena) const;
  Index build_stubs() const;

  std::vector<elf::SymbolTable> tables_;
  const elf::File* binary_;
  std::vector<const elf::Section*> stub_sections_;
  Arena* arena_;
  Warnings* warnings_;
  mutable std::atomic<unsigned> scans_ = 0;
  Lazy<Index> index_;
  Lazy<Index> stub_index_;
};

}  // namespace dverg::module
