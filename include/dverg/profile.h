// One run of a program, from its samples to a report of its hot stacks, lines and fields.
//
// Ownership: a `Profiler` owns its source and all modules; the summary is plain data, and lives as
// long as the profiler. Threads: a profiler is for one thread at a time, but for `stop`, and
// spreads its work over the cores.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/error.h"
#include "dverg/export.h"
#include "dverg/fields.h"
#include "dverg/stacks.h"
#include "dverg/thread_times.h"

namespace dverg {

struct ProfileSource {
  // Exactly one of these three. A command and a process are sampled with their descendants.
  std::string recording{};  // a perf.data file; "-" is standard input
  std::vector<std::string> command{};
  std::optional<std::int32_t> pid{};

  // The rest is for a command or a process.
  std::optional<std::chrono::nanoseconds> duration{};
  std::optional<std::uint32_t> frequency{};  // samples a second of each thread; by default 1000
  // How much of the stack a sample holds. By default as much as the kernel has room for.
  std::optional<std::uint32_t> stack_bytes{};
  // As perf spells it. By default the baseline's, or else cycles, or else the CPU clock.
  std::string event{};
  bool is_off_cpu = false;  // weights stacks by how long they were blocked
};

struct ProfileOptions {
  ProfileSource source{};
  FieldOptions analysis{};
  std::string baseline{};  // a pprof file to compare with
  // Nothing is unwound. Of the summary, only `fields`, the times and the notes are set.
  bool only_fields = false;
};

// Weights are in the event's unit. An inlined function counts as a function.
struct FunctionWeight {
  std::string name{};    // "[libfoo.so]" for all of a module's code that has none
  std::string module{};  // the file's name, without its folder
  std::uint64_t self = 0;
  std::uint64_t total = 0;  // with its callees
};

struct LineWeight : CodeLine {
  std::uint64_t weight = 0;
};

struct Change {
  std::uint64_t before = 0;
  std::uint64_t after = 0;
  // Sampling alone hardly makes such a difference, and it is at least 1% of the whole.
  bool is_significant = false;
};

// Functions are matched by name, so the program may have moved or been renamed.
struct FunctionChange {
  std::string name{};
  Change self{};
  Change total{};
};

struct Comparison {
  std::string baseline{};                           // its path
  std::optional<std::uint64_t> wall_time_before{};  // nanoseconds
  Change weight{};                                  // of all samples
  std::vector<FunctionChange> functions{};          // by the difference in `self`, largest first
};

struct ProfileSummary {
  std::string title{};  // the command, the process or the recording
  std::string event{};
  bool counts_time = false;  // weights are nanoseconds
  bool is_off_cpu = false;
  std::uint64_t wall_time = 0;         // nanoseconds
  std::vector<ThreadTimes> threads{};  // busiest first

  std::uint64_t weight = 0;  // of all samples
  StackSummary stacks{};
  // Both heaviest first. Blocked time is `self` to the innermost function outside the kernel and
  // shared libraries. A line in a system header yields to the one that it was inlined at.
  std::vector<FunctionWeight> functions{};
  std::vector<LineWeight> lines{};
  FieldProfile fields{};
  std::optional<Comparison> comparison{};

  // For people, a line each: what to bear in mind, what is missing, and what to do about it.
  std::vector<std::string> notes{};
};

struct ReportOptions {
  // Source is taken only from files under the working directory or one of these.
  std::vector<std::string> source_dirs{};
  bool embeds_source = true;
};

struct SourceInReport {
  std::size_t lines = 0;
  std::size_t files = 0;
};

class DVERG_API Profiler {
 public:
  using Sink = std::function<void(std::string_view bytes)>;

  // Whether the path names a regular file that `write_html` wrote.
  static bool is_report(const std::string& path);

  // The command does not run yet. Throws `Error` if the source or the baseline is unusable, if the
  // two do not compare, or naming the privilege that is missing.
  explicit Profiler(ProfileOptions options);
  Profiler(Profiler&& other) noexcept;
  Profiler& operator=(Profiler&& other) noexcept;
  ~Profiler();

  // Reads the source, once: until it ends, the duration is over or `stop` is called. Throws `Error`
  // with the code `not_found` if the filter rejects every sample.
  const ProfileSummary& run();
  // Ends the sampling of a command or process. It is safe in a signal handler, and from any thread.
  void stop() noexcept;

  // These follow `run`, and need stacks.
  SourceInReport write_html(const ReportOptions& options, const Sink& sink) const;
  void write_folded(const Sink& sink) const;
  void write_pprof(const Sink& sink) const;

  // Sends a command that still runs SIGTERM, and waits for it. Returns its status as a shell gives
  // it, but 0 if that signal ended it. Empty if there is no command.
  std::optional<int> finish();
  // Damage to the source and to its modules, found since the last call. It did not stop the work.
  std::vector<Error> take_warnings();

 private:
  class DVERG_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace dverg
