#include "dwarf/overlap.h"

namespace dverg::dwarf {

void Overlap::count(const void* reader, const Region& section, std::uint64_t offset,
                    std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t& own = by_reader_[{reader, &section}];
  if (size <= own) return;
  std::uint64_t& all = by_section_[&section];
  if (all + (size - own) > (limits::section_overlap * section.size()) + limits::free_overlap)
    section.fail(ErrorCode::limit, offset, "too many entries share these bytes");
  all += size - own;
  own = size;
}

}  // namespace dverg::dwarf
