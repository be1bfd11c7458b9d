// Where debug files are looked for, and the checks that a file must pass. A file of another build
// would give wrong answers that look right, so none is taken on its name alone.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "dverg/module_options.h"
#include "dwarf/context.h"
#include "elf/file.h"
#include "elf/links.h"

namespace dverg::module {

bool has_dwarf(const elf::File& file);

// Where perf's build-id cache keeps the file of this name ("elf", "debug", "vdso", "kallsyms") for
// a build id in hex. Empty if there can be none.
std::string in_perf_cache(std::string_view build_id, std::string_view name);

// The files of these folders that are named after a binary. Only a build id can vouch for them.
std::vector<std::string> paths_by_name(const std::vector<std::string>& folders,
                                       std::string_view binary);

// The message, without the file that it starts with.
std::string cause_of(const Error& error);

// All methods may be called from any thread.
class DebugSearch {
 public:
  using FilePointer = std::unique_ptr<elf::File>;
  // Returns why the file is the right one, or throws `Error` with why it is not.
  using Check = std::function<std::string(const elf::File& file)>;

  DebugSearch(const elf::File& binary, const ModuleOptions& options);

  // A file of the same build with DWARF or, failing that, with symbols. Null if the binary has its
  // own DWARF, or if none is found. Throws `Error` if the one named in the options will not do.
  FilePointer find_debug_file() const;
  FilePointer find_alt_file(const elf::File& dwarf_file, const elf::AltLink& link) const;

  // The places where the files of split DWARF may be.
  std::vector<std::string> package_paths(const elf::File& dwarf_file) const;
  std::vector<std::string> split_file_paths(const elf::File& dwarf_file,
                                            const dwarf::SplitLink& link) const;

  // A path that leads where this one did when the binary was opened, whatever the working
  // directory is now.
  std::string anchored(std::string_view path) const;

  // Null unless the file opens and passes the check. Either way the attempt is recorded.
  FilePointer try_file(const std::string& path, std::string_view method, const Check& check) const;
  void record(DebugFileAttempt attempt) const;
  std::vector<DebugFileAttempt> attempts() const;

 private:
  struct Candidate {
    std::string path;
    std::string_view method;
  };

  std::string check_same_build(const elf::File& file, bool was_named) const;
  std::vector<Candidate> by_build_id(Bytes id) const;
  std::vector<Candidate> by_debug_link() const;
  FilePointer try_each(const std::vector<Candidate>& candidates, Bytes id,
                       const Check& check) const;
  std::string in_sysroot(const std::string& path) const;
  std::string real_path(const std::string& path) const;

  const elf::File* binary_;
  const ModuleOptions* options_;
  Bytes build_id_;
  std::vector<std::string> debug_dirs_;
  std::string working_dir_;

  mutable std::mutex mutex_;
  mutable std::vector<DebugFileAttempt> attempts_;
};

}  // namespace dverg::module
