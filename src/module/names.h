// Names as people read them. They are made once, and kept for the life of the module.
#pragma once

#include <array>
#include <mutex>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/hash_map.h"
#include "dverg/location.h"
#include "dwarf/declarations.h"

namespace dverg::module {

// All methods may be called from any thread.
class Names {
 public:
  explicit Names(Arena& arena) : arena_(&arena) {}

  // The name itself if it is not mangled. It must live as long as the module.
  std::string_view demangled(std::string_view name) const;
  std::string_view of_symbol(std::string_view name, NameStyle style) const {
    return style == NameStyle::qualified ? demangled(name) : name;
  }

  std::string_view of_entry(const dwarf::Entry& entry, NameStyle style) const;
  // For a style other than `bare`.
  std::string_view of_entry(const dwarf::Names& names, NameStyle style) const;

  // Beside the text, which is in the arena.
  std::size_t memory_use() const;

 private:
  // What a name was made from: a mangled name's characters, or an entry.
  using Key = std::pair<const void*, std::size_t>;
  struct Shard {
    std::mutex mutex;
    HashMap<Key, std::string_view> names;
  };

  template <typename Make>
  std::string_view cached(Key key, const Make& make) const;
  std::string_view with_scopes(const dwarf::Names& names, unsigned depth) const;
  std::string prefix_of(const dwarf::Entry& declaration, std::string_view member,
                        unsigned depth) const;

  Arena* arena_;
  mutable std::array<Shard, 32> shards_;
};

}  // namespace dverg::module
