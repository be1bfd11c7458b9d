#include "trace/event_layout.h"

#include <algorithm>

#include "base/format.h"

namespace dverg::trace {
namespace {

using probe::Fetch;

// What an event may grow to by taking in probes of other fields.
constexpr std::size_t shared_slots = 64;
constexpr std::size_t shared_bytes = 768;
constexpr std::size_t longest_name = std::string_view(" a126=").size();
// The group, the event, the place and the tag. A module's symbol is the longest place.
constexpr std::size_t longest_head = 800;

// Only numbers can be immediates. The stack can be read without a fault, but may hold long text.
Fetch padding_for(const Fetch& fetch) {
  std::string type = fetch.field_type();
  std::string source = type.find('[') != std::string::npos ? "+0($stack)" : "\\0";
  if (type.find("string") != std::string::npos) source = type == "string" ? "$comm" : "+0(\\0)";
  return {std::move(source), std::move(type)};
}

std::size_t text_size(std::span<const Fetch> fetches) {
  std::size_t size = 0;
  for (const Fetch& fetch : fetches) size += longest_name + fetch.text().size();
  return size;
}

}  // namespace

std::vector<std::size_t> EventLayout::slots_of(std::span<const Fetch> fetches) const {
  std::vector<std::size_t> chosen;
  std::vector<bool> is_taken(slots_.size());
  std::size_t next_new = slots_.size();
  for (const Fetch& fetch : fetches) {
    const std::string type = fetch.field_type();
    std::size_t slot = 0;
    while (slot < slots_.size() && (is_taken[slot] || slots_[slot].type != type)) ++slot;
    if (slot < slots_.size()) is_taken[slot] = true;
    chosen.push_back(slot < slots_.size() ? slot : next_new++);
  }
  return chosen;
}

bool EventLayout::take(std::span<const Fetch> fetches) {
  std::vector<Fetch> slots = slots_;
  const std::vector<std::size_t> chosen = slots_of(fetches);
  for (std::size_t index = 0; index < fetches.size(); ++index) {
    if (chosen[index] >= slots_.size()) slots.push_back(padding_for(fetches[index]));
  }
  const std::size_t longest_text = std::max(longest_text_, text_size(fetches));
  const bool is_same = slots.size() == slots_.size() && slots.size() == fetches.size();
  if (!is_empty_ && !is_same) {
    std::size_t bytes = 0;
    for (const Fetch& slot : slots) bytes += slot.field_bytes();
    if (slots.size() > shared_slots || bytes > shared_bytes ||
        longest_head + longest_text + text_size(slots) > probe::kernel_limits::line) {
      return false;
    }
  }
  slots_ = std::move(slots);
  longest_text_ = longest_text;
  is_empty_ = false;
  return true;
}

std::string EventLayout::arguments(std::uint32_t tag, std::span<const Fetch> fetches) const {
  std::vector<Fetch> filled = slots_;
  const std::vector<std::size_t> chosen = slots_of(fetches);
  for (std::size_t index = 0; index < fetches.size(); ++index)
    filled[chosen[index]] = fetches[index];
  std::string text = format(" tag=\\{}:u32", tag);
  for (std::size_t slot = 0; slot < filled.size(); ++slot)
    text += format(" a{}={}", slot, filled[slot].text());
  return text;
}

std::vector<EventLayout::Field> EventLayout::fields(std::span<const Fetch> fetches) const {
  std::vector<std::uint32_t> offsets{0};
  for (const Fetch& slot : slots_)
    offsets.push_back(offsets.back() + static_cast<std::uint32_t>(slot.field_bytes()));
  std::vector<Field> fields;
  for (const std::size_t slot : slots_of(fetches)) {
    if (fields.empty() || fields.back().offset + fields.back().size != offsets[slot])
      fields.push_back({offsets[slot], 0});
    fields.back().size += offsets[slot + 1] - offsets[slot];
  }
  return fields;
}

}  // namespace dverg::trace
