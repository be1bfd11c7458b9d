// A core is an ELF file whose segments are a process's memory. Its notes hold each thread's
// registers and the list of mapped files. What a file could supply again is mostly left out: the
// kernel writes such a segment with no bytes, and gcore does not write it at all.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "capture/process_map.h"
#include "capture/thread_view.h"
#include "dverg/error.h"
#include "dverg/thread_state.h"

namespace dverg::capture {

// All const methods may be called from any thread.
class CoreFile final : public Memory {
 public:
  struct Thread {
    std::int32_t tid = -1;
    Registers registers;
    ExtraRegisters extra{};
    std::uint64_t signature_bits = 0;
  };

  // Of a siginfo_t. The code decides which of the last two means anything.
  struct Signal {
    std::int32_t number = 0;
    std::int32_t code = 0;
    std::uint64_t address = 0;
    std::int32_t sender = 0;
  };

  // Throws `Error` unless it is a core that holds at least one thread, and `executable`, if there
  // is one, is its program.
  CoreFile(const std::string& path, module::ImageCache& images, const std::string& executable = {});

  Architecture architecture() const { return threads_.front().registers.architecture(); }
  std::int32_t pid() const { return pid_; }
  // Of the main thread. A core does not hold those of the others.
  const std::string& name() const { return name_; }
  // The one that took the signal is first.
  const std::vector<Thread>& threads() const { return threads_; }
  // That which made the kernel write the core. Empty if a debugger did.
  const std::optional<Signal>& signal() const { return signal_; }
  // PF_R, PF_W and PF_X. Empty if the core has no segment there.
  std::optional<std::uint32_t> permissions_at(std::uint64_t address) const;
  const module::AddressSpace& code() const { return *map_.code; }
  const std::vector<Error>& warnings() const { return warnings_; }

  // It borrows from this object.
  ThreadState state_of(const Thread& thread) const;
  // From the core, or else from the constant parts of the mapped files.
  bool read(std::uint64_t address, std::span<std::uint8_t> into) const override;

 private:
  class Dump;

  Bytes bytes_from(std::uint64_t address) const;

  std::shared_ptr<const Dump> dump_;
  std::int32_t pid_ = -1;
  std::string name_;
  std::vector<Thread> threads_;
  std::optional<Signal> signal_;
  ProcessMap map_;
  std::vector<Error> warnings_;
};

}  // namespace dverg::capture
