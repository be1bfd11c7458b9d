#include "profile/aggregate.h"

#include <absl/hash/hash.h>
#include <absl/types/span.h>

#include <algorithm>
#include <limits>
#include <set>

#include "base/hash_map.h"
#include "base/radix_sort.h"

namespace dverg::profile {
namespace {

using Entry = Aggregate::Entry;

auto identity(const Entry& entry) {
  return std::tuple(entry.pid, entry.tid, entry.event, entry.end, entry.is_guessed, entry.thread,
                    absl::MakeConstSpan(entry.places));
}

// What one worker has seen.
class alignas(64) Part {
 public:
  void add(const SampledStack& stack, Arena& storage) {
    ids_.resize(stack.places.size());
    std::ranges::transform(stack.places, ids_.begin(),
                           [](const CodePlace* place) { return as_place(place).id; });
    Entry entry{ids_,      stack.thread,     stack.pid, stack.tid,    stack.sample->event,
                stack.end, stack.is_guessed, 1,         stack.weight, stack.ordinal};
    if (const Slot* added = add({&entry, absl::HashOf(identity(entry))})) {
      entry.places = storage.copy(ids_);
      added->entry = storage.make(entry);
    }
    if (stack.time) add_times(*stack.time, *stack.time);
  }

  void merge(const Part& other) {
    slots_.reserve(slots_.size() + other.slots_.size());
    for (const Slot& slot : other.slots_) add(slot);
    add_times(other.first_time_, other.last_time_);
  }

  std::vector<const Entry*> entries() const {
    std::vector<const Entry*> all;
    all.reserve(slots_.size());
    for (const Slot& slot : slots_) all.push_back(slot.entry);
    radix_sort(std::span(all), [](const Entry* entry) { return entry->first_ordinal; });
    return all;
  }

  std::uint64_t duration() const { return last_time_ - std::min(first_time_, last_time_); }

 private:
  struct Slot {
    bool operator==(const Slot& other) const {
      return hash == other.hash && identity(*entry) == identity(*other.entry);
    }

    mutable Entry* entry = nullptr;  // only an equal one replaces it
    std::size_t hash = 0;
  };
  struct StoredHash {
    std::size_t operator()(const Slot& slot) const { return slot.hash; }
  };

  // The slot that is kept, if it is new.
  const Slot* add(const Slot& slot) {
    const auto [kept, is_new] = slots_.insert(slot);
    if (is_new) return &*kept;
    Entry& entry = *kept->entry;
    entry.samples += slot.entry->samples;
    entry.weight += slot.entry->weight;
    entry.first_ordinal = std::min(entry.first_ordinal, slot.entry->first_ordinal);
    return nullptr;
  }

  void add_times(std::uint64_t first, std::uint64_t last) {
    first_time_ = std::min(first_time_, first);
    last_time_ = std::max(last_time_, last);
  }

  HashSet<Slot, StoredHash> slots_;
  std::vector<std::uint32_t> ids_;
  std::uint64_t first_time_ = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t last_time_ = 0;
};

}  // namespace

Aggregate::Aggregate(Pipeline& pipeline, bool lines, const Pipeline::Stage& also)
    : pipeline_(&pipeline) {
  std::vector<Part> parts(pipeline.workers());
  const auto add = [&](std::span<const SampledStack> stacks, unsigned worker) {
    for (const SampledStack& stack : stacks) parts[worker].add(stack, storage_);
    if (also) also(stacks, worker);
  };
  pipeline.run({.at_the_end = true, .lines = lines, .works_ahead = pipeline.source().is_live}, add,
               nullptr);

  for (const Part& part : std::span(parts).subspan(1)) parts.front().merge(part);
  entries_ = parts.front().entries();
  duration_ = parts.front().duration();
  std::set<std::uint32_t> events;
  for (const Entry* entry : entries_) events.insert(entry->event);
  events_.assign(events.begin(), events.end());
}

std::uint64_t Aggregate::mean_weight(std::uint32_t event) const {
  std::uint64_t samples = 0;
  std::uint64_t weight = 0;
  for (const Entry* entry : entries_) {
    if (entry->event != event) continue;
    samples += entry->samples;
    weight += entry->weight;
  }
  return samples == 0 ? 0 : weight / samples;
}

}  // namespace dverg::profile
