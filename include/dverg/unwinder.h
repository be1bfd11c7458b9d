// Walks a stack, given a thread's registers and memory and its process's mappings.
//
// Ownership: an `AddressSpace` is a cheap, shared handle that keeps its modules alive.
// Threads: an `AddressSpace` may be used from any thread. An `AddressSpaceBuilder` or an `Unwinder`
// is for one thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "dverg/export.h"
#include "dverg/module.h"
#include "dverg/module_cache.h"
#include "dverg/stack_frame.h"
#include "dverg/thread_state.h"

namespace dverg {

namespace module {
class AddressSpace;
class AddressSpaceBuilder;
}  // namespace module
namespace unwind {
class Unwinder;
}

struct ModuleAddress {
  Module module;
  std::uint64_t address = 0;  // as the `Symbolizer` takes it
};

// The code of a process at one instant. It never changes.
class DVERG_API AddressSpace {
 public:
  // The code of a running process now, with the vDSO. It is not stopped, may be in a container, and
  // its files may have been replaced. Each is opened through the cache when it is first needed.
  // Throws `Error` if there is no such process, or if it is not the caller's to read.
  static AddressSpace of_process(std::int32_t pid, const ModuleCache& cache = ModuleCache());

  // Empty where no module is mapped. For a frame, pass its `instruction()`.
  std::optional<ModuleAddress> locate(std::uint64_t address) const;

  // For the library's own use.
  explicit AddressSpace(std::shared_ptr<const module::AddressSpace> state)
      : state_(std::move(state)) {}
  const module::AddressSpace& state() const { return *state_; }

 private:
  std::shared_ptr<const module::AddressSpace> state_;
};

// Takes executable mappings as /proc/PID/maps gives them. Each replaces what was in its range.
// Processes that map the same `Module` share all that the unwinder learns about it.
class DVERG_API AddressSpaceBuilder {
 public:
  AddressSpaceBuilder();
  AddressSpaceBuilder(const AddressSpaceBuilder& parent);
  AddressSpaceBuilder& operator=(const AddressSpaceBuilder& parent);
  ~AddressSpaceBuilder();

  // These three throw `Error` if `end` is below `begin`.
  void map(std::uint64_t begin, std::uint64_t end, std::uint64_t file_offset, const Module& module);
  // Code that has no file, such as a JIT compiler's. It is left by frame pointer.
  void map_anonymous(std::uint64_t begin, std::uint64_t end);
  void unmap(std::uint64_t begin, std::uint64_t end);

  AddressSpace snapshot();

 private:
  std::unique_ptr<module::AddressSpaceBuilder> state_;
};

// Holds the scratch space of walks. A walk allocates only when it is the first to need one of a
// module's tables. Damaged unwind info ends it, and leaves a warning in the module.
class DVERG_API Unwinder {
 public:
  Unwinder();
  Unwinder(Unwinder&&) noexcept;
  Unwinder& operator=(Unwinder&&) noexcept;
  ~Unwinder();

  // Fills `frames` from its start, innermost first. If `registers` is not empty, it gets those of
  // each frame, as far as they can be recovered; that is many times slower.
  WalkResult walk(const ThreadState& thread, const AddressSpace& space,
                  std::span<StackFrame> frames, std::span<Registers> registers = {});

 private:
  std::unique_ptr<unwind::Unwinder> state_;
};

}  // namespace dverg
