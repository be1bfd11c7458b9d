#include "profile/false_sharing.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "profile/limits.h"
#include "profile/spelling.h"

namespace dverg::profile {
namespace {

// Fewer say nothing of what a thread keeps doing.
constexpr std::uint64_t fewest_samples = 4;

struct Use : SharedLine::Use {
  // The ordinals of its first and last sample.
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::map<std::size_t, std::uint64_t> instructions{};
};

bool overlap(const Use& one, const Use& other) {
  return one.offset < other.offset + other.size && other.offset < one.offset + one.size;
}

// By offset. The accesses are in the order of their samples.
std::vector<Use> uses_of(std::span<const SeenAccess> line, std::uint64_t cache_line) {
  std::map<std::tuple<std::uint64_t, std::uint64_t, std::int32_t>, Use> by_place;
  for (const SeenAccess& access : line) {
    const Sighting& sighting = *access.sighting;
    const std::uint64_t offset = access.address % cache_line;
    Use& use = by_place[{offset, access.size, sighting.tid}];
    if (use.samples++ == 0) use.first = sighting.ordinal;
    use.last = sighting.ordinal;
    use.tid = sighting.tid;
    use.thread = sighting.thread;
    use.offset = offset;
    use.size = access.size;
    use.writes |= access.writes;
    ++use.instructions[access.instruction];
  }
  std::vector<Use> uses;
  uses.reserve(by_place.size());
  for (auto& [place, use] : by_place) uses.push_back(std::move(use));
  std::ranges::stable_sort(uses, std::greater(), &Use::samples);
  uses.resize(std::min(uses.size(), limits::compared_uses));
  std::ranges::stable_sort(uses, {}, &Use::offset);
  return uses;
}

// Those that take part in false sharing.
std::vector<SharedLine::Use> rivals_among(const std::vector<Use>& uses) {
  // Threads that share written bytes would trade the line in any layout. A thread's writes may all
  // have escaped the samples, so bytes count as written if any thread was seen to write them.
  std::map<std::pair<std::int32_t, std::int32_t>, bool> truly_share;
  for (const Use& one : uses) {
    const bool is_written = std::ranges::any_of(
        uses, [&](const Use& other) { return other.writes && overlap(one, other); });
    for (const Use& other : uses) {
      if (is_written && overlap(one, other)) truly_share[std::minmax(one.tid, other.tid)] = true;
    }
  }
  std::vector<SharedLine::Use> rivals;
  for (const Use& one : uses) {
    // Memory that one thread had before another is not shared.
    const auto contends = [&](const Use& other) {
      return one.tid != other.tid && (one.writes || other.writes) &&
             std::min(one.samples, other.samples) >= fewest_samples && one.first < other.last &&
             other.first < one.last && !truly_share.contains(std::minmax(one.tid, other.tid));
    };
    if (std::ranges::any_of(uses, contends))
      rivals.emplace_back(one).instruction = most_frequent_first(one.instructions).front();
  }
  return rivals;
}

}  // namespace

std::vector<SharedLine> find_false_sharing(std::vector<SeenAccess> seen, std::uint64_t cache_line) {
  const auto line_of = [&](const SeenAccess& access) {
    return std::pair(access.sighting->pid, access.address & -cache_line);
  };
  std::ranges::stable_sort(seen, {}, line_of);
  std::vector<SharedLine> found;
  for (auto begin = seen.begin(); begin != seen.end();) {
    const auto key = line_of(*begin);
    const std::span line(begin, std::find_if(begin, seen.end(), [&](const SeenAccess& access) {
                           return line_of(access) != key;
                         }));
    begin += std::ssize(line);
    if (line.size() < 2 * fewest_samples) continue;
    SharedLine shared{
        .pid = key.first, .address = key.second, .uses = rivals_among(uses_of(line, cache_line))};
    for (const SharedLine::Use& use : shared.uses) shared.samples += use.samples;
    if (!shared.uses.empty()) found.push_back(std::move(shared));
  }
  std::ranges::stable_sort(found, std::greater(), &SharedLine::samples);
  return found;
}

}  // namespace dverg::profile
