// The kernel's address space: the kernel itself, its modules, and the code that it makes as it
// runs. The kernel is loaded at a random address; the recording states that of one symbol, from
// which follows how far any other source of names must be moved.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "capture/kallsyms.h"
#include "capture/perf_records.h"
#include "capture/recording_facts.h"
#include "capture/sources.h"
#include "module/address_space.h"

namespace dverg::capture {

class KernelImages {
 public:
  // Throws `Error` if a file that the options name will not do.
  KernelImages(const RecordingOptions& options, const RecordingFacts& facts,
               module::ImageCache& images);

  void map(MappingRecord mapping);
  // KSYMBOL: a BPF program or a trampoline comes or goes.
  void change_symbol(const Record& record);

  const std::shared_ptr<const module::AddressSpace>& snapshot() { return space_.snapshot(); }

 private:
  class Names;
  struct NamedFiles {
    std::shared_ptr<const module::Module> vmlinux;
    std::shared_ptr<const Kallsyms> list;
  };

  NamedFiles named_;
  const RecordingFacts* facts_;
  module::ImageCache* images_;
  std::shared_ptr<const Names> names_;
  module::AddressSpaceBuilder space_;
};

}  // namespace dverg::capture
