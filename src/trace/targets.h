// The files that a trace sets its probes in.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "module/module_finder.h"
#include "trace/installation.h"
#include "trace/plan.h"

namespace dverg::trace {

class Targets {
 public:
  // Throws `Error` if the file cannot be probed here: a kernel must be the one that runs.
  Targets(const std::string& file, const ModuleOptions& options);
  // A spec is looked for in the program, and if it is not there in all the libraries, which are
  // listed only then.
  Targets(const std::string& program, std::function<std::vector<std::string>()> list_libraries,
          std::shared_ptr<module::ModuleFinder> finder);

  // Throws `Error` as the plan does. The plan borrows from this object.
  void add_to(Plan& plan, const probe::Spec& spec);

  bool is_kernel() const { return entries_.front().target.kind() == probe::Target::Kind::kernel; }
  const TargetFiles& files() const { return files_; }
  // Those of the files that have a spec, since the last call.
  std::vector<Error> take_warnings();

 private:
  struct Entry {
    std::shared_ptr<const module::Module> module;
    probe::Target target{*module};
    bool is_used = false;
  };
  using Opener = std::function<std::shared_ptr<const module::Module>()>;

  void open(const std::string& path, const Opener& open_module);
  void open_libraries();

  std::deque<Entry> entries_;
  TargetFiles files_;
  std::function<std::vector<std::string>()> list_libraries_;
  std::shared_ptr<module::ModuleFinder> finder_;  // null if one file was given
};

}  // namespace dverg::trace
