// From a spec to lines for kprobe_events or uprobe_events.
#pragma once

#include <string>

#include "dverg/probes.h"
#include "probe/events.h"
#include "probe/spec.h"
#include "probe/target.h"
#include "types/type_importer.h"

namespace dverg::probe {

// For one thread. It borrows the module.
class Definer {
 public:
  Definer(const module::Module& module, std::vector<std::string> source_dirs)
      : target_(module), types_(module), source_dirs_(std::move(source_dirs)) {
    target_.check_path();
  }

  const Target& target() const { return target_; }
  ProbeSet define(const Spec& spec);

 private:
  Target target_;
  types::TypeImporter types_;
  std::vector<std::string> source_dirs_;
  EventNames events_;
};

}  // namespace dverg::probe
