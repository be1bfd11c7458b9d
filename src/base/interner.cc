#include "base/interner.h"

#include <algorithm>
#include <limits>

#include "dverg/error.h"

namespace dverg {

Interner::Interner() {
  for (auto& table : tables_) table = arena_.make(arena_.make_array<Slot>(2));
}

void Interner::place(Table table, const Interned* item, std::uint64_t hash) {
  for (std::uint64_t index = hash;; ++index) {
    Slot& slot = table[index & (table.size() - 1)];
    if (slot.item.load(std::memory_order_relaxed) != nullptr) continue;
    slot.hash = hash;
    slot.item.store(item, std::memory_order_release);
    return;
  }
}

const Interned& Interner::insert(std::string_view bytes, std::uint64_t hash) {
  if (bytes.size() > std::numeric_limits<std::uint32_t>::max() || count_ >> 31 != 0) {
    throw Error(ErrorCode::limit, "there are too many names or types, or one is too large");
  }
  Shard& shard = shards_[shard_of(hash)];
  const std::scoped_lock lock(shard.mutex);
  if (const Interned* raced = find(bytes, hash)) return *raced;

  std::atomic<const Table*>& table = tables_[shard_of(hash)];
  if (++shard.count > table.load()->size() / 2) {
    const Table larger = arena_.make_array<Slot>(2 * table.load()->size());
    for (const Slot& slot : *table.load()) {
      if (const Interned* item = slot.item.load()) place(larger, item, slot.hash);
    }
    table = arena_.make(larger);
  }
  Interned* item = arena_.make_array<Interned>(2 + (bytes.size() / sizeof(Interned))).data();
  *item = {count_++, static_cast<std::uint32_t>(bytes.size())};
  std::ranges::copy(bytes, reinterpret_cast<char*>(item + 1));
  place(*table.load(), item, hash);
  return *item;
}

std::vector<const Interned*> Interner::by_id() const {
  std::vector<const Interned*> items(count_);
  for (const auto& table : tables_) {
    for (const Slot& slot : *table.load()) {
      if (const Interned* item = slot.item.load()) items[item->id] = item;
    }
  }
  return items;
}

}  // namespace dverg
