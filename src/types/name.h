#pragma once

#include <cstdint>
#include <string_view>

#include "base/interner.h"

namespace dverg::types {

// Interned text, valid while its pool lives. Within a pool, equal names are one pointer.
class Name {
 public:
  Name() = default;
  explicit Name(const Interned* text) : text_(text) {}

  bool empty() const { return text_ == nullptr; }
  // Followed by a NUL.
  std::string_view view() const { return empty() ? "" : text_->bytes(); }
  // Within its pool: 0 for the empty name, and at most the pool's size. Good for indexing a table,
  // but not for ordering output, as it depends on the threads.
  std::uint32_t id() const { return empty() ? 0 : text_->id + 1; }

  // Compares the text, so the names may be of different pools.
  bool operator==(const Name& other) const {
    return text_ == other.text_ || view() == other.view();
  }

 private:
  const Interned* text_ = nullptr;
};

// Any thread may use it.
class NamePool {
 public:
  Name intern(std::string_view text) { return text.empty() ? Name() : Name(&texts_.intern(text)); }
  // Empty if the pool does not have it.
  Name find(std::string_view text) const { return Name(texts_.find(text)); }
  std::uint32_t size() const { return texts_.size(); }

 private:
  Interner texts_;
};

}  // namespace dverg::types
