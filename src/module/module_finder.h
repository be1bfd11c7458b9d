// Opens the file that a process mapped, and only that build of it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "dverg/module_options.h"
#include "elf/file.h"

namespace dverg::module {

class Module;

// All that is known of a mapped file. A path alone may mean different files at different times.
struct FileIdentity {
  std::string path;        // as the process saw it
  std::string build_id{};  // lower-case hex; a file with another is never used
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t generation = 0;  // of the inode

  auto operator<=>(const FileIdentity&) const = default;
};

// All methods may be called from any thread. Each throws `Error` if there is no such module.
class ModuleFinder {
 public:
  using Opener = std::function<std::shared_ptr<const Module>(const std::string& path,
                                                             const std::string& build_id)>;

  explicit ModuleFinder(ModuleOptions options);
  // Takes the place of `open`, so that modules can outlive the finder. Call it before any other.
  void open_through(Opener opener) { opener_ = std::move(opener); }

  const ModuleOptions& options() const { return options_; }

  // Tries `paths`, the identity's path within the sysroot, and then perf's cache.
  std::shared_ptr<const Module> find(const FileIdentity& identity, std::vector<std::string> paths);
  // Any build will do if `build_id` is empty.
  std::shared_ptr<const Module> open(const std::string& path, const std::string& build_id);
  // Identities that differ may still lead to one build of a file, which is then one module.
  std::shared_ptr<const Module> adopt(std::unique_ptr<elf::File> file);

 private:
  ModuleOptions options_;
  Opener opener_;
  std::string debug_file_id_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::weak_ptr<const Module>> known_;
};

}  // namespace dverg::module
