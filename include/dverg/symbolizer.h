// From addresses to functions, source lines and inline chains.
//
// Addresses are the file's own (as `nm` and `objdump` print them), not a running process's.
// Ownership: a `Symbolizer` and each `Locations` keep their module alive.
// Threads: every method may be called from any thread at any time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "dverg/export.h"
#include "dverg/location.h"
#include "dverg/module.h"

namespace dverg {

// The answers to a batch, in the order asked. Owns all that they point to.
class DVERG_API Locations {
 public:
  Locations(std::span<const Location> locations, std::shared_ptr<const void> storage)
      : locations_(locations), storage_(std::move(storage)) {}

  std::size_t size() const { return locations_.size(); }
  const Location& operator[](std::size_t index) const { return locations_[index]; }
  auto begin() const { return locations_.begin(); }
  auto end() const { return locations_.end(); }

 private:
  std::span<const Location> locations_;
  std::shared_ptr<const void> storage_;
};

class DVERG_API Symbolizer {
 public:
  explicit Symbolizer(Module module) : module_(std::move(module)) {}

  // A large batch is spread over the cores. Damaged debug info does not throw: it leaves answers
  // unknown, and a warning in the module.
  Locations symbolize(std::span<const std::uint64_t> addresses,
                      const SymbolizeOptions& options = {}) const;
  Locations symbolize(std::uint64_t address, const SymbolizeOptions& options = {}) const {
    return symbolize(std::span(&address, 1), options);
  }

  // The symbol, of code or data, that holds the address. Valid while the module lives.
  std::optional<SymbolMatch> symbol_at(std::uint64_t address,
                                       NameStyle names = NameStyle::qualified) const;
  // Where the variable that starts at this address is defined. Valid while the module lives.
  std::optional<SourceLine> variable_declaration(std::uint64_t address) const;

  const Module& module() const { return module_; }

 private:
  Module module_;
};

}  // namespace dverg
