// The call stacks of a perf recording, a core file or a running process, with names and lines.
//
// Ownership: a `StackReader` owns its source and all modules. A visited `Stack`, and the frames
// that it spans, are valid during the visit; names and `Location`s while the reader lives.
// Threads: a reader is for one thread at a time, and spreads its work over the cores. It calls
// back one call at a time and in order, but from any of its threads.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/error.h"
#include "dverg/export.h"
#include "dverg/frame_variables.h"
#include "dverg/location.h"
#include "dverg/module_options.h"
#include "dverg/stack_frame.h"

namespace dverg {

struct Crash;  // in dverg/crash.h

// A sample must pass each part that is not empty.
struct StackFilter {
  std::vector<std::int32_t> pids{};
  // These two are one part: a thread passes by its id or by its name.
  std::vector<std::int32_t> tids{};
  std::vector<std::string> thread_names{};
  // As perf spells them. The modifiers may be left out: "cycles" takes "cycles:u".
  std::vector<std::string> events{};
  // Nanoseconds on the recording's clock. Both ends are included.
  std::optional<std::uint64_t> from{};
  std::optional<std::uint64_t> until{};
};

struct StackOptions {
  // `debug_file` is used for the module that has its build id.
  ModuleOptions modules{};
  StackFilter filter{};
  NameStyle names = NameStyle::qualified;
  bool inlines = true;
  // Read each frame's arguments and locals. A recording lacks the memory for that, and is refused.
  bool variables = false;
  std::string vmlinux{};   // the recorded kernel, with its debug info
  std::string kallsyms{};  // a copy of the recorded machine's /proc/kallsyms
  // The program of a core file, if it has moved. One of another build is an error.
  std::string executable{};
};

enum class StackFormat : std::uint8_t { text, json, folded, pprof };

// An instruction, whichever process ran it. Each is symbolized once.
struct CodePlace {
  std::string_view module;  // as the process named it; empty where nothing is mapped
  // As the `Symbolizer` takes it. Empty if the module's file is not at hand.
  std::optional<std::uint64_t> file_address;
  Location location;
};

struct Stack {
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::string_view thread;
  std::string_view event;             // empty unless the source is a recording
  std::optional<std::uint64_t> time;  // nanoseconds
  std::optional<std::uint32_t> cpu;
  std::uint64_t weight = 1;  // the sampling period
  StackEnd end = StackEnd::root;
  // Innermost first. Each frame's `instruction()` is at the place with the same index.
  std::span<const StackFrame> frames;
  std::span<const CodePlace* const> places;
  // By the same index, if they were asked for. Those of a very deep stack end early.
  StackVariables variables;
  std::size_t kernel_frames = 0;  // they come first
  const Crash* crash = nullptr;   // of the thread that crashed; valid while the reader lives
};

// A file, or other code, that the source's processes mapped.
struct MappedModule {
  std::string name;      // as the process saw it
  std::string build_id;  // lower-case hex; empty if it is not known
  bool found = false;
  std::string file;        // the ELF file that is used; empty if there is none
  std::string dwarf_file;  // empty if there is none
  std::string problem;     // why it was not found
};

struct StackSummary {
  std::uint64_t samples = 0;  // in the source
  std::uint64_t lost_samples = 0;
  std::uint64_t stacks = 0;                           // of the samples that pass the filter
  std::array<std::uint64_t, stack_end_count> ends{};  // indexed by `StackEnd`
  std::uint64_t guessed_stacks = 0;                   // with a `FrameOrigin::frame_pointer`
  // For people, a line each: these counts, what the stacks lack, and what to do about it.
  std::vector<std::string> notes;
};

// A source is read once: by one call of `visit`, `write` or `modules`. Another throws `Error`.
class DVERG_API StackReader {
 public:
  // Whether the path names a recording or a core file, going by its first bytes.
  static bool recognizes(const std::string& path);
  // A recording or a core file; "-" is a recording on standard input. Throws `Error` if the file is
  // unusable.
  static StackReader open(const std::string& path, const StackOptions& options = {});
  // Stops the process just long enough to copy its threads' stacks; for variables, once more.
  static StackReader snapshot(std::int32_t pid, const StackOptions& options = {});

  StackReader(StackReader&&) noexcept;
  StackReader& operator=(StackReader&&) noexcept;
  ~StackReader();

  bool is_recording() const;
  // Null unless it is a core that the kernel wrote. It may be asked for at any time, and is valid
  // while the reader lives.
  const Crash* crash();

  // If the filter rejects every sample, both throw an `Error` with the code `not_found` that says
  // what there is.
  StackSummary visit(const std::function<void(const Stack&)>& visitor);
  StackSummary write(StackFormat format, const std::function<void(std::string_view bytes)>& sink);

  // In the order in which they were first mapped.
  std::vector<MappedModule> modules();

  // Damage to the source and to its modules, found since the last call. It did not stop the work.
  std::vector<Error> take_warnings();

 private:
  struct DVERG_HIDDEN State;
  explicit StackReader(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace dverg
