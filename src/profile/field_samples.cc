#include "profile/field_samples.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <bit>
#include <condition_variable>
#include <mutex>

#include "base/hash_map.h"
#include "base/parallel.h"
#include "base/radix_sort.h"
#include "profile/field_hits.h"
#include "profile/filter.h"
#include "profile/limits.h"

namespace dverg::profile {
namespace {

// Threads often take turns, so every second sample would be the same thread's.
bool survives(std::uint64_t ordinal, unsigned halvings) {
  std::uint64_t mixed = ordinal * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93;
  return std::cmp_greater_equal(std::countl_zero(mixed), halvings);
}

const Registers* registers_of(const capture::Sample& sample) {
  return sample.user_state ? &sample.user_state->registers : sample.bare_registers;
}

std::optional<std::uint64_t> innermost_address(const capture::Sample& sample) {
  if (sample.precise_address) return sample.precise_address;
  if (!sample.kernel_chain.empty()) return sample.kernel_chain.front();
  if (sample.user_state) return sample.user_state->registers.program_counter();
  if (!sample.user_chain.empty()) return sample.user_chain.front();
  return std::nullopt;
}

}  // namespace

void FieldSamples::add(const capture::Sample& sample, std::uint64_t ordinal, unsigned worker) {
  Part& part = parts_[worker];
  Site site{.event = sample.event,
            .is_precise = sample.precise_address.has_value(),
            .in_kernel = !sample.kernel_chain.empty()};
  const std::optional<std::uint64_t> address = innermost_address(sample);
  const module::AddressSpace& space = site.in_kernel ? *sample.kernel_space : *sample.user_space;
  const module::Mapping* mapping = address ? space.find(*address) : nullptr;
  if (mapping != nullptr) {
    site.image = mapping->image.get();
    site.offset = mapping->offset_of(*address);
  }
  Heat& heat = part.sites[site];
  if (heat.samples == 0 && mapping != nullptr) part.images.try_emplace(site.image, mapping->image);
  heat += {.samples = 1, .weight = sample.weight};

  // A precise sample's registers are those of the interrupt, which came later.
  const Registers* registers = site.is_precise || site.in_kernel ? nullptr : registers_of(sample);
  if (!address || mapping == nullptr || (registers == nullptr && sample.data_address == 0) ||
      !survives(ordinal, part.halvings))
    return;
  part.sightings.push_back({site, sample.pid, sample.tid, sample.thread, ordinal, *address,
                            sample.data_address,
                            registers != nullptr ? std::optional(*registers) : std::nullopt});
  if (part.sightings.size() <= limits::kept_sightings) return;
  ++part.halvings;
  std::erase_if(part.sightings,
                [&](const Sighting& one) { return !survives(one.ordinal, part.halvings); });
}

// Hands images from the thread that finds them to the one that prepares them.
class FieldSamples::Backlog {
 public:
  void offer(const Part& part) {
    if (part.images.size() == seen_.size()) return;
    const std::scoped_lock lock(mutex_);
    for (const auto& [image, owner] : part.images) {
      if (seen_.insert(image).second) waiting_.push_back(image);
    }
    changed_.notify_one();
  }
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_one();
  }
  // Null once it is closed: the analysis then does the rest itself.
  const module::Image* take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || !waiting_.empty(); });
    if (is_closed_) return nullptr;
    const module::Image* image = waiting_.front();
    waiting_.pop_front();
    return image;
  }

 private:
  HashSet<const module::Image*> seen_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<const module::Image*> waiting_;
  bool is_closed_ = false;
};

void FieldSamples::read(capture::SampleSource& source, const StackFilter& filter,
                        unsigned threads) {
  Backlog backlog;
  parallel_for(2, threads, [&](std::size_t task, unsigned) {
    if (task == 0) {
      const absl::Cleanup close = [&] { backlog.close(); };
      read(source, filter, backlog);
    }
    while (const module::Image* image = backlog.take()) prepare(*image);
  });
}

void FieldSamples::read(capture::SampleSource& source, const StackFilter& filter,
                        Backlog& backlog) {
  const Filter wanted(filter, source.info());
  Census rejected;
  std::uint64_t ordinal = 0;
  for (capture::SampleBatch batch; source.next(batch);) {
    for (const capture::Sample& sample : batch.samples) {
      if (wanted.passes(sample)) {
        add(sample, ordinal, 0);
      } else {
        rejected.add(sample);
      }
      ++ordinal;
    }
    backlog.offer(parts_.front());
  }
  if (ordinal != 0 && parts_.front().sites.empty()) throw rejected.nothing_passes(source.info());
}

HashMap<Site, Heat> FieldSamples::sites() const {
  HashMap<Site, Heat> all;
  for (const Part& part : parts_) {
    for (const auto& [site, heat] : part.sites) all[site] += heat;
  }
  return all;
}

// No worker has halved more often than one alone would have.
std::vector<const Sighting*> FieldSamples::sightings() const {
  std::vector<const Sighting*> all;
  unsigned halvings = 0;
  for (const Part& part : parts_) {
    halvings = std::max(halvings, part.halvings);
    for (const Sighting& one : part.sightings) all.push_back(&one);
  }
  do {
    std::erase_if(all, [&](const Sighting* one) { return !survives(one->ordinal, halvings); });
    ++halvings;
  } while (all.size() > limits::kept_sightings);
  radix_sort(std::span(all), [](const Sighting* one) { return one->ordinal; });
  return all;
}

}  // namespace dverg::profile
