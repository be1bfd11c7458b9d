#include "types/sketches.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "base/huge_pages.h"

namespace dverg::types {

Node tag_of(const Node& node) {
  return {.name = node.name,
          .kind = Kind::forward,
          .declares = node.kind == Kind::forward ? node.declares : node.kind,
          .is_local = node.is_local};
}

SketchTable::SketchTable() {
  std::vector<char> buffer;
  intern({}, {}, 0, buffer);
}

const Interned& SketchTable::intern(const Node& node, std::span<const Member> parts,
                                    std::uint32_t ordinal, std::vector<char>& buffer) {
  const std::size_t size = sizeof node + parts.size_bytes();
  if (buffer.size() < size) buffer.resize(2 * size);
  Node head = node;
  head.first_member = ordinal;
  head.member_count = static_cast<std::uint32_t>(parts.size()) - node.annotation_count;
  std::memcpy(buffer.data(), &head, sizeof head);
  if (!parts.empty()) std::memcpy(&buffer[sizeof head], parts.data(), parts.size_bytes());
  return records_.intern({buffer.data(), size});
}

bool Sketch::is(const Node& other, std::span<const Member> parts,
                std::uint32_t other_ordinal) const {
  constexpr std::size_t rest = offsetof(Node, annotation_count);
  const Node& own = node();
  return members().size() == parts.size() && ordinal() == other_ordinal &&
         std::memcmp(&own, &other, offsetof(Node, first_member)) == 0 &&
         std::memcmp(&own.annotation_count, &other.annotation_count, sizeof(Node) - rest) == 0 &&
         (parts.empty() || std::memcmp(members().data(), parts.data(), parts.size_bytes()) == 0);
}

// A type is mostly the same as the last one with its name or, without one, with its newest part.
// Ids are given in order of arrival, and headers come in much the same order in every unit. So
// these tables are read nearly in sequence, where each look-up in the hash table would miss the
// cache.
const Interned*& Sightings::guess_for(const Node& node, std::span<const Member> parts) {
  const auto slot = [](std::vector<const Interned*>& table, std::size_t index) -> const Interned*& {
    if (index >= table.size()) grow_past(table, index);
    return table[index];
  };
  if (!node.name.empty())
    return slot(by_name_, (2 * node.name.id()) + (node.kind == Kind::forward ? 1 : 0));
  if (!parts.empty() && !parts.front().name.empty() && node.kind != Kind::function) {
    return slot(by_name_, (2 * parts.front().name.id()) + 1);
  }
  SketchId newest = node.target;
  for (const Member& part : parts) newest = std::max(newest, part.type);
  return slot(by_part_, (2 * newest) + (node.kind == Kind::pointer ? 1 : 0));
}

SketchId Sightings::add(const Node& node, std::span<const Member> parts, std::uint32_t ordinal,
                        Origin origin) {
  const Interned*& guess = guess_for(node, parts);
  if (guess == nullptr || !Sketch(guess).is(node, parts, ordinal)) {
    guess = &table_->intern(node, parts, ordinal, buffer_);
  }
  const SketchId sketch = guess->id;
  if (sketch >= open_runs_.size()) {
    grow_past(open_runs_, sketch);
    grow_past(firsts_, sketch);
  }
  const auto now = static_cast<std::uint32_t>(units_.size());
  Run& run = open_runs_[sketch];
  if (run.last == 0) {
    run.first = now;
    firsts_[sketch] = {order_, origin};
  } else if (run.last + 1 < now) {
    closed_runs_.push_back(run);
    run = {now, now, static_cast<std::uint32_t>(closed_runs_.size())};
  }
  run.last = now;
  ++order_;
  return sketch;
}

void Sightings::append_units_with(SketchId sketch, std::vector<UnitNumber>& units) const {
  if (sketch >= open_runs_.size() || open_runs_[sketch].last == 0) return;
  for (Run run = open_runs_[sketch];; run = closed_runs_[run.earlier - 1]) {
    units.insert(units.end(), units_.begin() + run.first - 1, units_.begin() + run.last);
    if (run.earlier == 0) return;
  }
}

}  // namespace dverg::types
