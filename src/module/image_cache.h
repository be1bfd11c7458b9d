// Finds the files that processes mapped, and shares them: a file that a thousand processes map is
// opened once, and its tables are built once.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "dverg/module_options.h"
#include "module/image.h"
#include "module/module_finder.h"

namespace dverg::module {

// For one thread at a time. The images may be used from any, and may outlive the cache.
class ImageCache {
 public:
  // A debug file in the options is for the module that has its build id.
  explicit ImageCache(ModuleOptions options);

  const ModuleOptions& options() const { return finder_->options(); }
  const std::shared_ptr<ModuleFinder>& finder() const { return finder_; }

  // Looks, when the image is first needed, at `first_paths` (such as /proc/PID/root/...), at the
  // path within the sysroot, and by build id in perf's cache. Before that it runs `check`, which
  // throws `Error` to refuse the file.
  std::shared_ptr<const Image> file(const FileIdentity& identity,
                                    std::vector<std::string> first_paths = {},
                                    std::function<void()> check = {});
  // An ELF file that exists only in memory, as the vDSO does. The bytes are copied.
  std::shared_ptr<const Image> in_memory(std::string name, Bytes elf);
  // Any other kind.
  std::shared_ptr<const Image> add(std::shared_ptr<const Image> image);

  // In the order in which they were first asked for.
  const std::vector<std::shared_ptr<const Image>>& images() const { return images_; }

 private:
  std::shared_ptr<ModuleFinder> finder_;
  std::map<FileIdentity, std::shared_ptr<const Image>> files_;
  std::vector<std::shared_ptr<const Image>> images_;
};

}  // namespace dverg::module
