#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dverg/location.h"
#include "module/module.h"

namespace dverg::symbolize {

// The answers to a batch, in the order asked. They also point into the module.
class Batch {
 public:
  // Sorts the addresses by unit, so that each unit is read once, while it is in the cache, and
  // spreads the units over the cores.
  Batch(const module::Module& module, std::span<const std::uint64_t> addresses,
        const SymbolizeOptions& options);

  std::span<const Location> locations() const { return locations_; }

 private:
  struct Question {
    std::uint64_t address;
    std::uint32_t position;
    std::uint32_t unit;
  };
  using Source = dwarf::UnitMap::Source;

  // These two return the questions that they leave open.
  std::span<Question> answer_from(const module::AddressIndex& index, std::span<Question> questions);
  std::span<Question> answer_from(Source source, std::span<Question> questions);
  void answer_from_symbols(std::span<const Question> questions);
  Arena& storage(unsigned worker) { return worker == 0 ? storage_ : other_storage_[worker - 1]; }

  const module::Module* module_;
  SymbolizeOptions options_;
  unsigned threads_ = 1;
  Arena storage_;
  std::vector<Arena> other_storage_;  // so that workers do not contend
  std::span<Location> locations_;
};

}  // namespace dverg::symbolize
