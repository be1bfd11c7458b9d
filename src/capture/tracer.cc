#include "capture/tracer.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <future>
#include <set>
#include <thread>

#include "arch/calling_convention.h"
#include "base/deferred_signals.h"
#include "base/format.h"
#include "capture/procfs.h"

namespace dverg::capture {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// How long stopped threads wait for the rest.
constexpr auto patience_of_others = 10ms;
// How long a thread may take to stop if it is blocked in the kernel, and if it only lacks a core.
constexpr auto patience_with_blocked = 500ms;
constexpr auto patience_with_runnable = 10s;

Error refusal(std::int32_t pid, const ThreadStatus& status, int error) {
  const auto because = [&](std::string_view cause) {
    return Error(ErrorCode::io, format("cannot attach to process {}: {}", pid, cause));
  };
  if (const std::int64_t tracer = status.number("TracerPid")) {
    const std::int64_t process = ThreadStatus(static_cast<std::int32_t>(tracer)).number("Tgid");
    return because(format("it is already traced by pid {}", process != 0 ? process : tracer));
  }
  if (error != EPERM) return because(std::generic_category().message(error));
  if (::geteuid() != 0 && status.number("Uid") != ::getuid()) {
    return because(format("it belongs to another user (uid {}); run as that user or as root",
                          status.number("Uid")));
  }
  const std::string scope = read_proc_file("/proc/sys/kernel/yama/ptrace_scope").substr(0, 1);
  if (scope == "3") return because("kernel.yama.ptrace_scope is 3, which forbids it to everyone");
  if (scope == "1" || scope == "2") {
    return because(format("kernel.yama.ptrace_scope is {}; run as root, or set that to 0", scope));
  }
  return because(
      "not permitted: it is privileged or not dumpable, or a security policy forbids ptrace");
}

// Empty unless the thread is stopped.
std::optional<StoppedThread> read_thread(std::int32_t tid) {
  std::array<std::uint8_t, 1024> words{};
  iovec buffer{words.data(), words.size()};
  if (::ptrace(PTRACE_GETREGSET, tid, std::uintptr_t{NT_PRSTATUS}, &buffer) != 0) return {};

  // The kernel answers in the thread's own layout, whose size tells them apart.
  constexpr std::pair<std::size_t, Architecture> layouts[] = {{27 * 8, Architecture::x86_64},
                                                              {17 * 4, Architecture::x86_32},
                                                              {34 * 8, Architecture::aarch64}};
  const auto* layout = std::ranges::find_if(
      layouts, [&](const auto& known) { return known.first == buffer.iov_len; });
  if (layout == std::end(layouts)) {
    throw Error(ErrorCode::unsupported, "only x86-64, i386 and AArch64 processes can be read");
  }
  const arch::CallingConvention& convention = arch::convention_of(layout->second);
  StoppedThread thread{tid, arch::read_registers(convention, convention.thread_registers, words)};
  if (layout->second == Architecture::aarch64) {
    std::array<std::uint64_t, 2> masks{};  // for data and for code
    buffer = {masks.data(), sizeof masks};
    ::ptrace(PTRACE_GETREGSET, tid, std::uintptr_t{NT_ARM_PAC_MASK}, &buffer);
    thread.signature_bits = masks[1];
  }
  return thread;
}

// Hands back the signal, if it stopped to take one.
void resume(std::int32_t tid) {
  siginfo_t cause{};
  const bool has_signal = ::ptrace(PTRACE_GETSIGINFO, tid, nullptr, &cause) == 0 &&
                          cause.si_code >> 8 != PTRACE_EVENT_STOP;
  ::ptrace(PTRACE_DETACH, tid, nullptr,
           static_cast<std::uintptr_t>(has_signal ? cause.si_signo : 0));
}

// For a thread that is attached. It collects nothing.
bool has_died(std::int32_t tid) {
  siginfo_t event{};
  if (::waitid(P_PID, tid, &event, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) return false;
  return event.si_code == CLD_EXITED || event.si_code == CLD_KILLED || event.si_code == CLD_DUMPED;
}

// An exec waits until the tracer has collected the other threads, and holds a lock for which the
// tracer may be waiting. The main thread need not be collected, and may be the caller's own child.
void collect_dead_threads(std::int32_t pid) {
  for (const std::int32_t tid : list_threads(pid)) {
    siginfo_t event{};
    if (tid != pid && has_died(tid)) ::waitid(P_PID, tid, &event, WEXITED | WNOHANG | __WALL);
  }
}

// This can change unasked: a thread that calls exec takes over the main thread's id.
bool is_attached(const ThreadStatus& status) { return status.number("TracerPid") == ::gettid(); }

class Tracer {
 public:
  explicit Tracer(std::int32_t pid) : pid_(pid) {}
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() { resume_stopped(); }

  std::vector<std::int32_t> run(const StopVisitor& visit, Clock::duration patience) {
    interrupt_new_threads();
    const Clock::time_point start = Clock::now();
    // Once all that are known have stopped, none can start another.
    while (Clock::now() - start < patience) {
      take_stopped();
      if (!running_.empty()) {
        std::this_thread::sleep_for(20us);
      } else if (!interrupt_new_threads()) {
        break;
      }
    }

    std::vector<std::int32_t> given_up;
    while (true) {
      take_stopped();
      if (!stopped_.empty()) visit(stopped_);
      resume_stopped();
      const auto waited = Clock::now() - start;
      std::erase_if(running_, [&](std::int32_t tid) {
        const ThreadStatus status(tid);
        if (status.has_ended()) return true;
        if (!is_attached(status)) return !interrupt(tid);
        const bool is_blocked = status.state() != 'R' && status.state() != 't';
        if (waited < (is_blocked ? patience_with_blocked : patience_with_runnable)) return false;
        given_up.push_back(tid);
        return true;
      });
      if (running_.empty()) return given_up;
      std::this_thread::sleep_for(1ms);
    }
  }

 private:
  // False if the thread has ended.
  bool interrupt(std::int32_t tid) const {
    // During an exec, the id may lead to the main thread that is just being replaced.
    constexpr int attempts = 16;
    for (int attempt = 1; ::ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) != 0; ++attempt) {
      const int error = errno;
      const ThreadStatus status(tid);
      if (error == ESRCH || status.has_ended()) return false;
      if (is_attached(status)) break;
      if (attempt == attempts) throw refusal(pid_, status, error);
    }
    ::ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
    return true;
  }

  // False if there was none.
  bool interrupt_new_threads() {
    const std::size_t known = seen_.size();
    for (const std::int32_t tid : list_threads(pid_)) {
      if (seen_.insert(tid).second && interrupt(tid)) running_.push_back(tid);
    }
    return seen_.size() != known;
  }

  void take_stopped() {
    std::erase_if(running_, [&](std::int32_t tid) {
      const std::optional<StoppedThread> thread = read_thread(tid);
      if (thread) stopped_.push_back(*thread);
      return thread || has_died(tid);
    });
  }

  void resume_stopped() {
    for (const StoppedThread& thread : stopped_) resume(thread.tid);
    stopped_.clear();
  }

  std::int32_t pid_;
  std::set<std::int32_t> seen_;
  std::vector<std::int32_t> running_;
  std::vector<StoppedThread> stopped_;
};

}  // namespace

ExtraRegisters read_extra_registers(const StoppedThread& thread) {
  const auto read_set = [&](std::uintptr_t type) {
    std::vector<std::uint8_t> bytes(1024);  // the kernel cuts what is longer
    iovec buffer{bytes.data(), bytes.size()};
    bytes.resize(::ptrace(PTRACE_GETREGSET, thread.tid, type, &buffer) == 0 ? buffer.iov_len : 0);
    return bytes;
  };
  ExtraRegisters extra{read_set(NT_X86_XSTATE)};
  if (extra.floating.empty()) extra.floating = read_set(NT_FPREGSET);
  extra.thread_pointer = thread_pointer_in(thread.registers.architecture(), read_set(NT_PRSTATUS));
  return extra;
}

bool is_still_stopped(const StoppedThread& thread) {
  const std::optional<StoppedThread> now = read_thread(thread.tid);
  return now && now->registers.program_counter() == thread.registers.program_counter() &&
         now->registers.stack_pointer() == thread.registers.stack_pointer();
}

std::vector<std::int32_t> visit_stopped_threads(std::int32_t pid, const StopVisitor& visit,
                                                bool all_together) {
  // Ctrl-Z would freeze the tracer, and the process with it.
  const DeferredSignals deferred({SIGTSTP, SIGTTIN, SIGTTOU});
  pid_t tracer = 0;
  std::future result = std::async(std::launch::async, [&] {
    tracer = ::gettid();
    return Tracer(pid).run(visit, all_together ? patience_with_blocked : patience_of_others);
  });
  while (result.wait_for(patience_of_others) != std::future_status::ready)
    collect_dead_threads(pid);
  // A thread can be joined before the kernel has released those that it traced.
  while (::tgkill(::getpid(), tracer, 0) == 0) std::this_thread::sleep_for(20us);
  return result.get();
}

}  // namespace dverg::capture
