// From a spec such as `vfs_read file->f_mode` to the lines that the kernel's `kprobe_events` and
// `uprobe_events` take. Nothing here touches the running kernel.
//
// Ownership: `Probes` keeps its module alive. Results own their text.
// Threads: one object serves one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/export.h"
#include "dverg/module.h"

namespace dverg {

namespace probe {
class Definer;
}

struct ProbeDefinition {
  std::string text;  // one line, without its end
  std::string group;
  std::string event;  // sites share one if they record the same names and types
  std::uint64_t address = 0;
  std::string function;
};

// A value or a site that the kernel cannot serve.
struct ProbeOmission {
  std::string value;   // the expression or variable; empty if whole sites are left out
  std::string reason;  // it follows "it": "is optimized out"
  std::vector<std::uint64_t> addresses;
};

struct ProbeSet {
  std::vector<ProbeDefinition> definitions;  // by rising address
  std::vector<ProbeOmission> omissions;
  std::size_t site_count = 0;  // with those that are left out
  // There is a definition, and each argument but $params and $vars is read by at least one.
  bool is_served = false;
};

class DVERG_API Probes {
 public:
  // Throws `Error` unless the module is a kernel, a kernel module, a program or a shared library,
  // for x86-64 or AArch64. `source_dirs` are where else the source files are, for a `;pattern`.
  explicit Probes(Module module, std::vector<std::string> source_dirs = {});
  Probes(Probes&& other) noexcept;
  Probes& operator=(Probes&& other) noexcept;
  ~Probes();

  // "kprobe_events" or "uprobe_events": the file of tracefs to append the definitions to.
  std::string_view events_file() const;

  // No event gets a name that an earlier call gave out. Throws `Error`, whose message points into
  // the spec: `not_found` for a name that does not exist, `invalid_argument` for other mistakes.
  ProbeSet define(std::string_view spec);

 private:
  Module module_;
  std::unique_ptr<probe::Definer> definer_;
};

}  // namespace dverg
