#include "dverg/module_cache.h"

#include <malloc.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "base/descriptor.h"
#include "engine/limits.h"
#include "engine/module_warnings.h"
#include "module/build_check.h"
#include "module/module.h"
#include "module/module_finder.h"

namespace dverg {
namespace {

using SharedModule = std::shared_ptr<const module::Module>;
// No write leaves the time of the last change as it was, though it may restore the other times.
using FileState = std::tuple<dev_t, ino_t, off_t, time_t, long>;

std::optional<FileState> state_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileState(status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                   status.st_ctim.tv_nsec);
}

}  // namespace

class ModuleCache::State : public std::enable_shared_from_this<State> {
 public:
  State(ModuleOptions options, std::size_t budget)
      : options_(std::move(options)), budget_(budget) {}

  SharedModule open(const std::string& path, const std::string& build_id) {
    const std::optional<FileState> file = state_of(path);
    if (!file) throw io_error(path);
    if (SharedModule known = find(*file, path)) {
      module::check_build_id(known->binary(), build_id);
      return known;
    }
    const SharedModule module = module::ModuleFinder(options_).open(path, build_id);
    engine::warn_without_debug_info(*module);
    // If the file changed meanwhile, there is no telling which one was opened.
    return state_of(path) == file ? add(*file, module) : module;
  }

  const ModuleOptions& options() const { return options_; }

  void set_budget(std::size_t bytes) {
    Dropped dropped;
    const std::scoped_lock lock(mutex_);
    budget_ = bytes;
    measure_pinned();
    evict(dropped);
  }

  CacheUsage usage() {
    const std::scoped_lock lock(mutex_);
    measure_pinned();
    CacheUsage usage = usage_;
    usage.modules = by_file_.size();
    usage.pinned_modules = pinned_.size();
    for (const Entry& entry : pinned_) usage.pinned_bytes += entry.bytes;
    return usage;
  }

 private:
  struct Entry {
    FileState file;
    SharedModule module;
    // All users share this one count, so the cache learns when the last of them lets go.
    std::weak_ptr<const module::Module> pin{};
    bool is_pinned = false;
    std::size_t bytes = 0;
  };
  using Entries = std::list<Entry>;
  // Made before the lock is taken, so that modules are freed after it is released.
  struct Dropped {
    Dropped() = default;
    Dropped(const Dropped&) = delete;
    Dropped& operator=(const Dropped&) = delete;
    ~Dropped() {
      entries.clear();
      if (trims_heap) ::malloc_trim(0);
    }
    Entries entries;
    bool trims_heap = false;
  };

  SharedModule find(const FileState& file, const std::string& path) {
    SharedModule found;
    {
      const std::scoped_lock lock(mutex_);
      if (const auto known = by_file_.find(file); known != by_file_.end()) {
        found = pin(known->second);
      }
    }
    // A module finds its debug files, and names its probes, by the path that it was opened with.
    const bool is_usable =
        found && (found->binary().path() == path || state_of(found->binary().path()) == file);
    const std::scoped_lock lock(mutex_);
    ++(is_usable ? usage_.hits : usage_.misses);
    return is_usable ? found : nullptr;
  }

  SharedModule add(const FileState& file, const SharedModule& module) {
    const std::string& path = module->binary().path();
    // Allocated first, so that a failure leaves the three containers in step.
    Entries fresh{{.file = file, .module = module}};
    const auto entry = fresh.begin();
    decltype(by_file_) file_key{{file, entry}};
    decltype(by_path_) path_key{{path, entry}};
    Dropped dropped;
    const std::scoped_lock lock(mutex_);
    if (const auto same = by_path_.find(path); same != by_path_.end()) {
      if (same->second->file == file) return pin(same->second);  // another thread was quicker
      drop(same->second, dropped);
    }
    if (const auto same = by_file_.find(file); same != by_file_.end()) drop(same->second, dropped);
    idle_.splice(idle_.end(), fresh);
    by_file_.merge(file_key);
    by_path_.merge(path_key);
    measure(*entry);
    // Nothing may throw once there is a pin: letting go of it takes the lock.
    SharedModule pinned = pin(entry);
    measure_pinned();
    evict(dropped);
    return pinned;
  }

  SharedModule pin(Entries::iterator entry) {
    if (SharedModule shared = entry->pin.lock()) return shared;
    // Owned by a count of its own, which is made before anything changes.
    struct Pin {
      Pin(const Entry& of, std::weak_ptr<State> in)
          : file(of.file), module(of.module), cache(std::move(in)) {}
      Pin(const Pin&) = delete;
      Pin& operator=(const Pin&) = delete;
      ~Pin() {
        module.reset();  // or an evicted module would be freed only after the heap is trimmed
        if (const std::shared_ptr<State> alive = cache.lock()) alive->release(file);
      }
      FileState file;
      SharedModule module;
      std::weak_ptr<State> cache;
    };
    SharedModule shared(std::make_shared<Pin>(*entry, weak_from_this()), entry->module.get());
    entry->pin = shared;
    if (!std::exchange(entry->is_pinned, true)) pinned_.splice(pinned_.end(), idle_, entry);
    return shared;
  }

  void release(const FileState& file) {
    Dropped dropped;
    const std::scoped_lock lock(mutex_);
    const auto known = by_file_.find(file);
    if (known == by_file_.end()) return;
    const Entries::iterator entry = known->second;
    if (!entry->is_pinned || !entry->pin.expired()) return;
    entry->is_pinned = false;
    idle_.splice(idle_.end(), pinned_, entry);
    if (measure(*entry)) measure_pinned();
    evict(dropped);
  }

  // Whether it has grown.
  bool measure(Entry& entry) {
    const std::size_t before = std::exchange(entry.bytes, entry.module->memory_use());
    usage_.bytes += entry.bytes - before;
    return entry.bytes > before;
  }

  void measure_pinned() {
    for (Entry& entry : pinned_) measure(entry);
  }

  void evict(Dropped& dropped) {
    while (idle_.size() > (usage_.bytes > budget_ ? 0 : limits::idle_modules)) {
      drop(idle_.begin(), dropped);
      ++usage_.evictions;
    }
  }

  void drop(Entries::iterator entry, Dropped& dropped) {
    usage_.bytes -= entry->bytes;
    by_file_.erase(entry->file);
    by_path_.erase(entry->module->binary().path());
    dropped.entries.splice(dropped.entries.end(), entry->is_pinned ? pinned_ : idle_, entry);
    // malloc keeps what is freed, and having it give that back is slow.
    dropped_since_trim_ += entry->bytes;
    if (dropped_since_trim_ < std::max(budget_ / 2, std::size_t{16} << 20)) return;
    dropped.trims_heap = true;
    dropped_since_trim_ = 0;
  }

  ModuleOptions options_;
  std::mutex mutex_;
  std::size_t budget_;
  std::size_t dropped_since_trim_ = 0;
  CacheUsage usage_;
  Entries pinned_;
  Entries idle_;  // used longest ago first
  std::map<FileState, Entries::iterator> by_file_;
  std::map<std::string, Entries::iterator> by_path_;
};

ModuleCache::ModuleCache(ModuleOptions options, std::size_t memory_budget)
    : state_(std::make_shared<State>(std::move(options), memory_budget)) {}

Module ModuleCache::open(const std::string& path, std::string_view build_id) const {
  std::string lower_case(build_id);
  std::ranges::transform(lower_case, lower_case.begin(),
                         [](unsigned char digit) { return std::tolower(digit); });
  return Module(state_->open(path, lower_case));
}

void ModuleCache::set_memory_budget(std::size_t bytes) const { state_->set_budget(bytes); }

const ModuleOptions& ModuleCache::options() const { return state_->options(); }

CacheUsage ModuleCache::usage() const { return state_->usage(); }

}  // namespace dverg
