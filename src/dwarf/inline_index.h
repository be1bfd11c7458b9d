#pragma once

#include <cstdint>
#include <span>

#include "dwarf/entry.h"

namespace dverg::dwarf {

// The calls that were inlined into one function, by address.
class InlineIndex {
 public:
  struct Call {
    std::uint32_t offset;  // of its entry, in the unit
    std::uint32_t caller;  // 1 + the index of the call that it lies in; 0 for the function itself
  };

  explicit InlineIndex(const Entry& function);

  // Callers first.
  std::span<const Call> calls() const { return calls_; }

  // The last call that holds the address, or null. That is the innermost, even where a compiler
  // let a call's ranges stray outside its caller's.
  const Call* innermost(std::uint64_t address) const;
  const Call* caller(const Call& call) const {
    return call.caller == 0 ? nullptr : &calls_[call.caller - 1];
  }

 private:
  // Most functions are asked only once or twice, so sorting their ranges would cost more than it
  // saves. They stay in the order of their entries, and a search skips whole blocks of them.
  static constexpr std::size_t block_size = 32;
  struct CallRange {
    std::uint64_t begin;
    std::uint32_t size;
    std::uint32_t call;
  };
  struct Bounds {
    std::uint64_t begin;
    std::uint64_t end;
  };

  std::span<const Call> calls_;
  std::span<const CallRange> ranges_;
  std::span<const Bounds> blocks_;
};

}  // namespace dverg::dwarf
