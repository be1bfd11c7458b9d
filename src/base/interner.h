// Keeps one copy of each distinct string of bytes, for any number of threads. Nearly every request
// is for one that is there already, and those take no lock and write to no shared memory.
#pragma once

#include <absl/hash/hash.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "base/arena.h"

namespace dverg {

// Its bytes follow it, aligned to 8, and a NUL follows them.
struct alignas(8) Interned {
  std::uint32_t id;  // counts from 0, in order of arrival
  std::uint32_t size;

  const char* data() const { return reinterpret_cast<const char*>(this + 1); }
  std::string_view bytes() const { return {data(), size}; }
};

class Interner {
 public:
  Interner();

  // Throws `Error` beyond 4 GB of bytes at once, or 2^31 items.
  const Interned& intern(std::string_view bytes) {
    const std::uint64_t hash = hash_of(bytes);
    const Interned* found = find(bytes, hash);
    return found != nullptr ? *found : insert(bytes, hash);
  }
  // Null if it was never interned.
  const Interned* find(std::string_view bytes) const { return find(bytes, hash_of(bytes)); }

  std::uint32_t size() const { return count_; }
  // No thread may be interning.
  std::vector<const Interned*> by_id() const;

 private:
  // The hash is kept beside the pointer, so that neither probing nor growing visits the items.
  struct Slot {
    std::atomic<const Interned*> item;
    std::uint64_t hash;
  };
  using Table = std::span<Slot>;
  // A full table is replaced and left in the arena, as readers may still be in it.
  struct alignas(64) Shard {
    std::mutex mutex;
    std::size_t count = 0;
  };
  static constexpr unsigned shard_bits = 4;

  static std::uint64_t hash_of(std::string_view bytes) {
    return absl::Hash<absl::string_view>()({bytes.data(), bytes.size()});
  }
  static std::size_t shard_of(std::uint64_t hash) { return hash >> (64 - shard_bits); }

  const Interned* find(std::string_view bytes, std::uint64_t hash) const {
    const Table table = *tables_[shard_of(hash)].load(std::memory_order_acquire);
    for (std::uint64_t index = hash;; ++index) {
      const Slot& slot = table[index & (table.size() - 1)];
      const Interned* item = slot.item.load(std::memory_order_acquire);
      if (item == nullptr || (slot.hash == hash && item->bytes() == bytes)) return item;
    }
  }
  const Interned& insert(std::string_view bytes, std::uint64_t hash);
  static void place(Table table, const Interned* item, std::uint64_t hash);

  std::array<std::atomic<const Table*>, 1 << shard_bits> tables_;
  std::array<Shard, 1 << shard_bits> shards_;
  Arena arena_;
  std::atomic<std::uint32_t> count_ = 0;
};

}  // namespace dverg
