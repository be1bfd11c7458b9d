// For a long-running host: opens each file once, and keeps modules within a budget of memory.
//
// Ownership: a module that the caller holds, or holds anything made from, is pinned: it stays
// valid, and is never evicted. Modules may outlive the cache.
// Threads: every method may be called from any thread at any time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "dverg/export.h"
#include "dverg/module.h"

namespace dverg {

struct CacheUsage {
  std::size_t modules = 0;
  std::size_t bytes = 0;  // the sum of `Module::memory_use`
  std::size_t pinned_modules = 0;
  std::size_t pinned_bytes = 0;
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  std::uint64_t evictions = 0;
};

class DVERG_API ModuleCache {
 public:
  static constexpr std::size_t default_budget = std::size_t{512} << 20;

  explicit ModuleCache(ModuleOptions options = {}, std::size_t memory_budget = default_budget);

  // The file that the path leads to now: one that was replaced or rewritten is opened anew, and
  // all paths to one file share a module. Throws `Error` as `Module::open` does, and as `mismatch`
  // if `build_id`, in hex, is given and the file has another.
  Module open(const std::string& path, std::string_view build_id = {}) const;

  // Modules grow as they are asked. Whenever one is added, the last pin of one goes, or the budget
  // is set, those used longest ago are evicted, until it is met or all that remain are pinned.
  void set_memory_budget(std::size_t bytes) const;
  CacheUsage usage() const;
  const ModuleOptions& options() const;

 private:
  class DVERG_HIDDEN State;
  std::shared_ptr<State> state_;
};

}  // namespace dverg
