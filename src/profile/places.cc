#include "profile/places.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/radix_sort.h"
#include "module/symbol_list.h"
#include "symbolize/resolver.h"

namespace dverg::profile {
namespace {

void name_from_list(Place& place, const module::SymbolList& symbols, Arena& storage) {
  const std::span frames = place.location.frames;
  if (!frames.empty() && !frames.back().function.empty()) return;
  const module::SymbolList::Entry* symbol = symbols.at(place.key.position);
  if (symbol == nullptr) return;
  Frame frame;
  frame.function = symbol->name;
  place.location.frames = {storage.make(frame), 1};
  place.location.symbol = {symbol->name, symbol->address, symbol->size};
  place.function_offset = place.key.position - symbol->address;
}

bool is_compressed(const module::Image& image) {
  const module::DebugData* debug = image.module() != nullptr ? image.module()->debug() : nullptr;
  const elf::Section* units = debug != nullptr ? debug->elf().find_section(".debug_info") : nullptr;
  return units != nullptr && units->is_compressed();
}

}  // namespace

PlaceTable::PlaceTable(const StackOptions& options, Symbolizing symbolizing)
    : options_{.names = options.names,
               .inlines = options.inlines,
               .lines = symbolizing.lines,
               .declarations = true},
      threads_(options.modules.threads),
      when_(symbolizing) {}

bool PlaceTable::waits_for_end(const module::Image& image) const {
  return when_.at_the_end && (!when_.works_ahead || image.kind() == module::Image::Kind::anonymous);
}

void PlaceTable::symbolize(std::span<Place* const> places) {
  const module::Image& image = *places.front()->key.image;
  if (const module::Module* module = image.module()) {
    symbolize::Resolver resolver(*module, options_, storage_);
    for (Place* place : places) {
      if (!place->file_address) continue;
      const std::uint64_t address = *place->file_address;
      module->warnings().guard([&] { place->location = resolver.resolve(address); });
      // The cold part of a function may lie before its entry.
      const std::uint64_t entry = place->location.function_address;
      if (entry != 0 && entry <= address) place->function_offset = address - entry;
    }
  }
  if (const module::SymbolList* symbols = image.contents().symbols.get()) {
    for (Place* place : places) name_from_list(*place, *symbols, storage_);
  }
}

// One task of each image comes first, so that different threads build different modules' tables.
// Inflating takes longest and cannot be shared: it starts before all else, with the places that
// need the most of it, and the module's other tasks come last.
void PlaceTable::finish() {
  if (!when_.at_the_end) return;
  constexpr std::size_t places_per_task = 256;
  HashMap<const module::Image*, std::vector<Place*>> by_image;
  for (Place& place : places_) {
    if (place.key.image != nullptr && waits_for_end(*place.key.image))
      by_image[place.key.image].push_back(&place);
  }
  std::array<std::vector<std::span<Place*>>, 4> rounds;
  for (auto& [image, places] : by_image) {
    radix_sort(std::span(places), [](const Place* place) { return place->key.position; });
    const bool inflates = is_compressed(*image);
    for (std::span rest(places); !rest.empty();) {
      const std::size_t round =
          rest.size() == places.size() ? (inflates ? 0 : 1) : (inflates ? 3 : 2);
      const std::span task = rest.last(std::min(rest.size(), places_per_task));
      rounds[round].push_back(task);
      rest = rest.first(rest.size() - task.size());
    }
  }
  std::vector<std::span<Place*>> tasks;
  for (const auto& round : rounds) tasks.insert(tasks.end(), round.begin(), round.end());
  parallel_for(tasks.size(), threads_, [&](std::size_t task, unsigned) { symbolize(tasks[task]); });
}

const Place& PlaceTable::intern(const PlaceKey& key, const module::Mapping* mapping,
                                std::uint64_t address) {
  std::unique_lock lock(mutex_);
  if (const auto known = by_key_.find(key); known != by_key_.end()) return *known->second;
  lock.unlock();

  // Threads that race here get the same answer, and the first is kept.
  Place place;
  place.key = key;
  if (mapping != nullptr) {
    place.module = key.image->name();
    place.file_address = key.image->code_address(mapping->offset_of(address));
    if (!waits_for_end(*key.image)) symbolize(std::array{&place});
  }

  lock.lock();
  const Place*& kept = by_key_[key];
  if (kept == nullptr) {
    place.id = static_cast<std::uint32_t>(places_.size());
    kept = &places_.emplace_back(place);
    if (mapping != nullptr) images_.try_emplace(key.image, mapping->image);
  }
  return *kept;
}

std::vector<const module::Image*> PlaceTable::images() const {
  std::vector<const module::Image*> all;
  all.reserve(images_.size());
  for (const auto& [image, owner] : images_) all.push_back(image);
  std::ranges::sort(all, {}, &module::Image::name);
  return all;
}

const Place& PlaceCache::learn(const PlaceKey& key, const module::Mapping* mapping,
                               std::uint64_t address) {
  const Place& place = table_->intern(key, mapping, address);
  known_.emplace(key, &place);
  return place;
}

}  // namespace dverg::profile
