// Finds the files that processes mapped, and shares them: a file that a thousand processes map is
// opened once, and its tables are built once.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "dverg/module_options.h"
#include "module/image.h"

namespace dverg::module {

// All that is known of a mapped file. A path alone may mean different files at different times.
struct FileIdentity {
  std::string path;        // as the process saw it
  std::string build_id{};  // lower-case hex; a file with another is never used
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  auto operator<=>(const FileIdentity&) const = default;
};

// For one thread at a time. The images may be used from any, and may outlive the cache.
class ImageCache {
 public:
  explicit ImageCache(ModuleOptions options);

  const ModuleOptions& options() const;

  // Looks, when the image is first needed, at `first_paths` (such as /proc/PID/root/...), at the
  // path within the sysroot, and by build id in perf's cache.
  std::shared_ptr<const Image> file(const FileIdentity& identity,
                                    std::vector<std::string> first_paths = {});
  // An ELF file that exists only in memory, as the vDSO does. The bytes are copied.
  std::shared_ptr<const Image> in_memory(std::string name, Bytes elf);
  // Any other kind.
  std::shared_ptr<const Image> add(std::shared_ptr<const Image> image);

  // In the order in which they were first asked for.
  const std::vector<std::shared_ptr<const Image>>& images() const { return images_; }

 private:
  class Modules;

  std::shared_ptr<Modules> modules_;
  std::map<FileIdentity, std::shared_ptr<const Image>> files_;
  std::vector<std::shared_ptr<const Image>> images_;
};

}  // namespace dverg::module
