#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/descriptor.h"
#include "base/pages.h"

namespace dverg {

// A regular file that is open for reading. Every method throws `Error`, naming the file.
class RegularFile {
 public:
  // Refuses a FIFO or a device without opening it. `flags` are added to those for open(2).
  explicit RegularFile(std::string path, int flags = 0);

  int descriptor() const { return file_.get(); }
  // These two are as of the opening.
  const struct stat& status() const { return status_; }
  std::size_t size() const { return static_cast<std::size_t>(status_.st_size); }
  bool has_changed() const;

  // Of the first `most` bytes. Holes take no memory.
  Pages copy(std::size_t most = SIZE_MAX) const;

 private:
  std::string path_;
  Descriptor file_;
  struct stat status_{};
};

}  // namespace dverg
