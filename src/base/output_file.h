// A file that is written whole or not at all.
//
// A regular file is written as a temporary one beside it and renamed by `commit`, so readers see
// the old contents or the new. It keeps its mode and owner, and symbolic links to it stay
// links. Where a rename would lose something (other hard links, an owner that we may not assign),
// `commit` copies the finished contents into the old file instead. Devices, pipes and names such
// as /dev/stdout are written directly.
//
// Errors: every method throws `Error`, naming the file.
#pragma once

#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace dverg {

class OutputFile {
 public:
  explicit OutputFile(std::string path);
  // Writes directly to something already open. `name` is for errors.
  OutputFile(Descriptor descriptor, std::string name);
  // Without a `commit`, the old file stays as it was and the temporary one is removed.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  // Not buffered.
  void write(std::string_view bytes);
  void commit();

  int descriptor() const { return file_.get(); }
  // Empty if it has no name, as is usual. For a signal handler to remove, as no destructor runs
  // then.
  const std::string& temporary_path() const { return temporary_path_; }

 private:
  void create_temporary(unsigned mode);
  void copy_into_original();

  std::string path_;
  std::string final_path_;  // where the symbolic links lead; empty if there is nothing to commit
  std::string temporary_path_;
  Descriptor file_;
  Descriptor original_;  // open only if `commit` has to copy
};

}  // namespace dverg
