#include "profile/places.h"

#include <algorithm>

#include "module/symbol_list.h"
#include "symbolize/resolver.h"

namespace dverg::profile {

void PlaceTable::describe(Place& place, const module::Mapping& mapping, std::uint64_t address) {
  const module::Image& image = *mapping.image;
  place.module = image.name();
  place.file_address = image.code_address(mapping.offset_of(address));
  if (const std::optional in_file = place.file_address) {
    const module::Module& module = *image.module();
    module.warnings().guard([&] {
      place.location = symbolize::Resolver(module, options_, storage_)
                           .describe(*in_file, symbolize::find_match(module, *in_file));
    });
    // The cold part of a function may lie before its entry.
    const std::uint64_t entry = place.location.function_address;
    if (entry != 0 && entry <= *in_file) place.function_offset = *in_file - entry;
  }

  const module::SymbolList* symbols = image.contents().symbols.get();
  const bool is_named =
      !place.location.frames.empty() && !place.location.frames.back().function.empty();
  if (is_named || symbols == nullptr) return;
  if (const module::SymbolList::Entry* symbol = symbols->at(address)) {
    Frame frame;
    frame.function = symbol->name;
    place.location.frames = {storage_.make(frame), 1};
    place.location.symbol = {symbol->name, symbol->address, symbol->size};
    place.function_offset = address - symbol->address;
  }
}

const Place& PlaceTable::intern(const PlaceKey& key, const module::Mapping* mapping,
                                std::uint64_t address) {
  std::unique_lock lock(mutex_);
  if (const auto known = by_key_.find(key); known != by_key_.end()) return *known->second;
  lock.unlock();

  // Threads that race here get the same answer, and the first is kept.
  Place place;
  place.key = key;
  if (mapping != nullptr) describe(place, *mapping, address);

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
