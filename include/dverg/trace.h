// Live tracing: sets probes in the running kernel, and reports their hits with values. It needs
// root, and tracefs.
//
// Ownership: a `Tracer` owns its modules. Its probes exist only during `run`.
// Threads: one object serves one thread at a time, but for `stop`. Callbacks run on that thread.
// The library installs no signal handler.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/export.h"
#include "dverg/module_options.h"
#include "dverg/value.h"

namespace dverg {

struct TraceOptions {
  // A program, a library, the running kernel or one of its modules. If it is empty, each spec is
  // looked for in the traced program, and then in its shared libraries.
  std::string file{};
  std::vector<std::string> specs{};

  // Exactly one of these three. A command and a process are traced with their descendants, until
  // they exit. A command that outlasts the trace gets SIGTERM, and is waited for.
  std::vector<std::string> command{};
  std::optional<std::int32_t> pid{};
  bool whole_system = false;

  std::string condition{};  // only hits for which this expression holds
  std::string count_by{};   // no hits, but in the end how many had each value of this expression
  std::optional<std::uint64_t> max_hits{};
  std::optional<std::chrono::nanoseconds> duration{};
  bool stacks = false;

  ModuleOptions modules{};
  std::vector<std::string> source_dirs{};  // where else the source files are, for a `;pattern`
};

enum class TraceFormat : std::uint8_t { text, json };

// It borrows its texts and values, for the time of the callback that gets it.
struct TraceHit {
  std::string_view event{};
  std::string_view function{};
  std::string_view file{};  // empty if it is not known
  std::uint32_t line = 0;
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::uint64_t time = 0;  // nanoseconds on CLOCK_MONOTONIC
  ValueList values{};
};

struct TraceOutput {
  TraceFormat format = TraceFormat::text;
  // Gets whole lines, a few hundredths of a second after their hits; stacks and counts come only
  // here. It may throw, and may be null.
  std::function<void(std::string_view bytes)> write{};
  // Gets each hit as data, unless they are counted. It may throw, and may be null.
  std::function<void(const TraceHit& hit)> hit{};
  // For people, a line each: what is left out, what was lost. May be null.
  std::function<void(std::string_view line)> note{};
  // Called once, when no later hit can be missed. May be null.
  std::function<void(std::size_t probes)> ready{};
};

struct TraceSummary {
  std::uint64_t hits = 0;
  std::uint64_t lost_events = 0;
  // As a shell gives it. Empty if there is no command, or if the tracer ended it.
  std::optional<int> exit_status{};
};

class DVERG_API Tracer {
 public:
  // Resolves the specs, and touches neither the kernel nor a process. Throws `Error`: `not_found`
  // for a name that does not exist.
  explicit Tracer(TraceOptions options);
  Tracer(Tracer&& other) noexcept;
  Tracer& operator=(Tracer&& other) noexcept;
  ~Tracer();

  // Traces, once, until the command or process exits, a limit is reached or `stop` is called.
  // Throws `Error` that names the missing privilege, or if no probe can be set.
  TraceSummary run(const TraceOutput& output);
  // Has `run` end soon. It is safe in a signal handler, and from any thread.
  void stop() noexcept;

 private:
  class DVERG_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace dverg
