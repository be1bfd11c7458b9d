// Entries name their lists, tables and strings by offset, so nothing keeps a million of them from
// naming the same megabyte. Each reader's share of a section is therefore counted, once however
// often it reads, and the sum is bounded.
#pragma once

#include <cstdint>
#include <mutex>

#include "base/hash_map.h"
#include "dwarf/entry.h"
#include "dwarf/file.h"
#include "dwarf/limits.h"

namespace dverg::dwarf {

class Overlap {
 public:
  // `reader` has now taken `size` bytes at `offset`. Throws `Error` if that passes the limit.
  void count(const void* reader, const Region& section, std::uint64_t offset, std::uint64_t size);

 private:
  std::mutex mutex_;
  HashMap<std::pair<const void*, const Region*>, std::uint64_t> by_reader_;
  HashMap<const Region*, std::uint64_t> by_section_;
};

// Counts a list while it is read, as its size is not known before.
class ListMeter {
 public:
  ListMeter(const Entry& reader, const Cursor& list)
      : reader_(&reader), list_(&list), start_(list.offset()) {}

  void add_item() {
    if (++items_ % limits::uncounted_list_items != 0) [[likely]]
      return;
    reader_->unit().file().overlap().count(reader_->identity(), list_->region(), start_,
                                           list_->offset() - start_);
  }

 private:
  const Entry* reader_;
  const Cursor* list_;
  std::uint64_t start_;
  std::size_t items_ = 0;
};

}  // namespace dverg::dwarf
