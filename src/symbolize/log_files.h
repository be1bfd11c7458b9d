// Finds the files that a log names. Anyone may have written those names, so only regular files are
// opened, and only as ELF.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/warnings.h"
#include "dverg/log.h"
#include "module/module.h"
#include "module/module_finder.h"
#include "symbolize/log_syntax.h"

namespace dverg::symbolize {

struct LogFile {
  std::shared_ptr<const module::Module> module{};
  std::string problem{};  // why there is no module
  // A frame did not fit it, so others may fit by chance.
  bool is_suspect = false;
};

class LogFiles {
 public:
  explicit LogFiles(const LogOptions& options);

  // Null if a doubtful frame names no program, and so is none.
  LogFile* find(const LoggedFrame& frame);

  void warn_of_unused_binaries();
  Warnings& warnings() { return warnings_; }
  std::vector<Error> take_warnings();

 private:
  using Paths = std::vector<std::string>;

  void list_kernel_modules(const std::string& path);
  bool is_moved(std::string_view file) const;
  Paths user_paths(const LoggedFrame& frame) const;
  Paths kernel_paths(std::string_view name) const;
  void add_paths_by_build_id(const std::string& id, Paths& paths) const;
  std::shared_ptr<const module::Module> open(const Paths& paths, const std::string& id,
                                             std::optional<Error>& refusal);
  LogFile search(const LoggedFrame& frame);

  LogOptions options_;
  module::ModuleFinder finder_;
  std::multimap<std::string, std::string> named_by_build_id_;
  std::multimap<std::string, std::string, std::less<>> kernel_modules_;
  // By whether it is the kernel's, its names, and its build id.
  std::map<std::tuple<bool, std::string, std::string, std::string>, LogFile, std::less<>> files_;
  LogFile past_limit_{.problem = "the log names too many files"};
  std::vector<std::shared_ptr<const module::Module>> opened_;
  std::set<std::string> used_paths_;
  Warnings warnings_;
};

}  // namespace dverg::symbolize
