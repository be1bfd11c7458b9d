#include "dwarf/read_ahead.h"

#include <algorithm>
#include <system_error>

#include "base/parallel.h"
#include "dverg/threads.h"

namespace dverg::dwarf {

ReadAhead::ReadAhead(const File& file, std::uint64_t offset) {
  constexpr std::uint64_t worth_a_thread = std::uint64_t{512} << 10;
  const Region& info = file.sections()[SectionId::info];
  offset = std::min<std::uint64_t>(offset, info.size());
  if (offset < info.filled() + worth_a_thread) return;
  if (thread_count(file.context().threads()) < 2 || thread_limit() == 1) return;

  const auto inflate = [&file](SectionId id, double share) {
    const Region& region = file.sections()[id];
    const auto end = static_cast<std::uint64_t>(share * static_cast<double>(region.size()));
    file.context().warnings().guard([&] { region.bytes(0, end); });
  };
  const double share = static_cast<double>(offset) / static_cast<double>(info.size());
  try {
    thread_ = std::jthread(inflate, SectionId::info, share);
  } catch (const std::system_error&) {
    return;  // The system allows no more threads, and readers inflate what they need.
  }
  for (const SectionId id : {SectionId::abbrev, SectionId::rnglists, SectionId::ranges}) {
    inflate(id, 1);
  }
  // Units come in the same order in these, so about the same share of them will be needed.
  for (const SectionId id : {SectionId::line, SectionId::str}) inflate(id, share);
}

}  // namespace dverg::dwarf
