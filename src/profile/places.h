// A million frames hold a few thousand distinct instructions. Each becomes one `Place`, shared by
// all processes that map its file, so that it is symbolized once and formatted once.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "base/arena.h"
#include "base/hash_map.h"
#include "dverg/stacks.h"
#include "module/address_space.h"

namespace dverg::profile {

struct PlaceKey {
  const module::Image* image = nullptr;  // null where nothing is mapped
  // In a file, the offset. Other code is known by its address in the process.
  std::uint64_t position = 0;

  bool operator==(const PlaceKey&) const = default;

  struct Hash {
    std::size_t operator()(const PlaceKey& key) const {
      const std::uint64_t mixed =
          (key.position + (reinterpret_cast<std::uintptr_t>(key.image) << 20)) * 0x9e3779b97f4a7c15;
      return mixed ^ (mixed >> 32);
    }
  };
};

struct Place : CodePlace {
  PlaceKey key;
  // Dense, for tables on the side. It depends on how the threads ran, so it must not order output.
  std::uint32_t id = 0;
  std::optional<std::uint64_t> function_offset;  // from the entry of the outermost function
};

// Every `CodePlace` of a pipeline's stacks is one.
inline const Place& as_place(const CodePlace* place) { return *static_cast<const Place*>(place); }

// When places are symbolized, and how far.
struct Symbolizing {
  // All together is quicker, as neighbours share work and no thread waits for another's module.
  bool at_the_end = false;
  bool lines = true;
  // With `at_the_end`, for a source that leaves time to spare: only generated code waits, whose
  // names may be written last.
  bool works_ahead = false;
};

class PlaceTable {
 public:
  PlaceTable(const StackOptions& options, Symbolizing symbolizing);

  // From any thread. `mapping` may be null.
  const Place& intern(const PlaceKey& key, const module::Mapping* mapping, std::uint64_t address);

  // These are for when no thread interns any more.
  void finish();
  std::size_t size() const { return places_.size(); }
  const Place& operator[](std::uint32_t id) const { return places_[id]; }
  // Those that have a place, in the order of their names.
  std::vector<const module::Image*> images() const;

 private:
  bool waits_for_end(const module::Image& image) const;
  // They have one image.
  void symbolize(std::span<Place* const> places);

  SymbolizeOptions options_;
  unsigned threads_;
  Symbolizing when_;
  std::mutex mutex_;
  HashMap<PlaceKey, const Place*, PlaceKey::Hash> by_key_;
  std::deque<Place> places_;
  HashMap<const module::Image*, std::shared_ptr<const module::Image>> images_;
  Arena storage_;
};

// One thread's way into the table, which takes a lock only for a place that is new to the thread.
class PlaceCache {
 public:
  explicit PlaceCache(PlaceTable& table) : table_(&table) {}

  const Place& find(const StackFrame& frame, const module::AddressSpace& space) {
    // A signal's trampoline was never called: the handler returns to its first instruction.
    const std::uint64_t address = frame.is_signal_return ? frame.address : frame.instruction();
    const module::Mapping* mapping = nullptr;
    PlaceKey key{.position = address};
    if (frame.mapping != StackFrame::unmapped) [[likely]] {
      mapping = &space.mappings()[frame.mapping];
      key.image = mapping->image.get();
      if (key.image->kind() == module::Image::Kind::file)
        key.position = mapping->offset_of(address);
    }
    const auto known = known_.find(key);
    return known != known_.end() ? *known->second : learn(key, mapping, address);
  }

 private:
  const Place& learn(const PlaceKey& key, const module::Mapping* mapping, std::uint64_t address);

  PlaceTable* table_;
  HashMap<PlaceKey, const Place*, PlaceKey::Hash> known_;
};

}  // namespace dverg::profile
