// The addresses that were asked of one module, gathered so that one call answers them all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "dverg/symbolizer.h"

namespace dverg::cli {

class AddressBatch {
 public:
  // `asked` is the number as the user gave it, which may be an offset. A question that leads to no
  // address keeps its place in the batch, and nothing is known about it.
  void add(std::uint64_t asked, std::optional<std::uint64_t> address) {
    asked_.push_back(asked);
    slots_.push_back(address ? static_cast<std::uint32_t>(addresses_.size()) : no_slot);
    if (address) addresses_.push_back(*address);
  }

  void symbolize(const Symbolizer& symbolizer, const SymbolizeOptions& options) {
    if (!addresses_.empty()) locations_ = symbolizer.symbolize(addresses_, options);
  }

  void clear() {
    asked_.clear();
    slots_.clear();
    addresses_.clear();
    locations_.reset();
  }

  std::size_t size() const { return asked_.size(); }
  std::uint64_t asked(std::size_t index) const { return asked_[index]; }
  std::optional<std::uint64_t> address(std::size_t index) const {
    if (slots_[index] == no_slot) return std::nullopt;
    return addresses_[slots_[index]];
  }
  // Valid after `symbolize`.
  const Location& location(std::size_t index) const {
    if (slots_[index] == no_slot) return unknown;
    prefetch_after(slots_[index]);
    return (*locations_)[slots_[index]];
  }

  static constexpr Location unknown{};

 private:
  static constexpr std::uint32_t no_slot = UINT32_MAX;

  // Answers are read in the order asked, but their frames and names lie all over memory. Frames
  // are fetched furthest ahead, as they lead to the names. Inlined by force, because the compiler
  // drops a call that does nothing but prefetch.
  [[gnu::always_inline]] void prefetch_after(std::size_t slot) const {
    constexpr std::size_t ahead = 8;
    if (slot + 2 * ahead >= locations_->size()) return;
    for (const Frame& frame : (*locations_)[slot + 2 * ahead].frames) {
      __builtin_prefetch(&frame.function);
      __builtin_prefetch(&frame.inlined);
    }
    for (const Frame& frame : (*locations_)[slot + ahead].frames) {
      __builtin_prefetch(frame.function.data());
      __builtin_prefetch(frame.file.data());
    }
  }

  std::vector<std::uint64_t> asked_;
  std::vector<std::uint32_t> slots_;  // indexes into `addresses_` and `locations_`
  std::vector<std::uint64_t> addresses_;
  std::optional<Locations> locations_;
};

}  // namespace dverg::cli
