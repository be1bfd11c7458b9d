#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

#include "base/pages.h"

namespace dverg {

// Remembers small values for any number of threads, without locks: a key and its value share one
// word. It may forget any of them, so values must depend on their keys alone.
class SharedCache {
 public:
  static constexpr unsigned value_bits = 31;
  static constexpr std::uint64_t key_limit = std::uint64_t{1} << (64 - value_bits);

  // A cheap copy, for a hot loop to keep in registers.
  class View {
   public:
    // 0 if the key is not there.
    std::uint32_t find(std::uint64_t key) const {
      const std::size_t slot = slot_of(key);
      std::uint64_t word = read(slot);
      if (word >> value_bits != key) [[unlikely]] {
        word = read(slot ^ 1);
        if (word >> value_bits != key) return 0;
      }
      return static_cast<std::uint32_t>(word) & ((1U << value_bits) - 1);
    }

    // Two slots for each key keep two hot keys from evicting each other.
    void insert(std::uint64_t key, std::uint32_t value) const {
      if (key >= key_limit) return;
      const std::size_t slot = slot_of(key);
      if (const std::uint64_t old = read(slot)) write(slot ^ 1, old);
      write(slot, key << value_bits | value);
    }

   private:
    friend class SharedCache;
    std::size_t slot_of(std::uint64_t key) const { return key * 0x9e37'79b9'7f4a'7c15 >> shift_; }
    std::uint64_t read(std::size_t slot) const {
      return std::atomic_ref(words_[slot]).load(std::memory_order_relaxed);
    }
    void write(std::size_t slot, std::uint64_t word) const {
      std::atomic_ref(words_[slot]).store(word, std::memory_order_relaxed);
    }

    std::uint64_t* words_ = nullptr;
    unsigned shift_ = 0;
  };

  // `slots` is a power of two, and at least 2.
  explicit SharedCache(std::size_t slots) : pages_(Pages::fresh(slots * sizeof(std::uint64_t))) {
    view_.words_ = reinterpret_cast<std::uint64_t*>(pages_.data());
    view_.shift_ = 64 - std::countr_zero(slots);
  }

  View view() const { return view_; }
  std::size_t memory_use() const { return pages_.size(); }

 private:
  Pages pages_;
  View view_;
};

}  // namespace dverg
