// What the signal says, and where to look for the fault behind it.
#include "profile/crash.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "arch/calling_convention.h"
#include "base/format.h"
#include "profile/crash_report.h"
#include "profile/fault.h"
#include "unwind/unwinder.h"

namespace dverg::profile {
namespace {

using capture::CoreFile;

// The numbers are the same on all machines whose cores can be read.
struct Code {
  enum class Detail : std::uint8_t { none, address, sender };

  int signal;  // 0 for any
  int code;
  std::string_view words;
  Detail detail = Detail::none;
};

constexpr Code codes[] = {
    {0, SI_USER, "sent by kill", Code::Detail::sender},
    {0, SI_TKILL, "sent by raise, abort or tgkill", Code::Detail::sender},
    {0, SI_QUEUE, "sent by sigqueue", Code::Detail::sender},
    {0, SI_TIMER, "a timer expired"},
    {SIGSEGV, SEGV_MAPERR, "address not mapped", Code::Detail::address},
    {SIGSEGV, SEGV_ACCERR, "access not permitted", Code::Detail::address},
    {SIGSEGV, SEGV_PKUERR, "denied by a protection key", Code::Detail::address},
    {SIGSEGV, SEGV_MTEAERR, "memory tag mismatch, some time before"},
    {SIGSEGV, SEGV_MTESERR, "memory tag mismatch", Code::Detail::address},
    {SIGSEGV, SI_KERNEL, "general protection fault, or no room for a signal handler"},
    {SIGBUS, BUS_ADRALN, "misaligned address"},  // x86 gives none
    {SIGBUS, BUS_ADRERR, "nothing backs the address", Code::Detail::address},
    {SIGBUS, BUS_OBJERR, "hardware error", Code::Detail::address},
    {SIGBUS, BUS_MCEERR_AR, "memory failure", Code::Detail::address},
    {SIGBUS, BUS_MCEERR_AO, "memory failure, found in the background"},
    {SIGBUS, SI_KERNEL, "segment fault"},
    {SIGFPE, FPE_INTDIV, "integer division by zero, or its overflow"},
    {SIGFPE, FPE_INTOVF, "integer overflow"},
    {SIGFPE, FPE_FLTDIV, "floating-point division by zero"},
    {SIGFPE, FPE_FLTOVF, "floating-point overflow"},
    {SIGFPE, FPE_FLTUND, "floating-point underflow"},
    {SIGFPE, FPE_FLTRES, "inexact floating-point result"},
    {SIGFPE, FPE_FLTINV, "invalid floating-point operation"},
    {SIGILL, ILL_ILLOPC, "illegal instruction"},
    {SIGILL, ILL_ILLOPN, "illegal instruction or operand"},
    {SIGILL, ILL_PRVOPC, "privileged instruction"},
    {SIGTRAP, TRAP_BRKPT, "breakpoint"},
    {SIGTRAP, TRAP_TRACE, "single step"},
    {SIGTRAP, SI_KERNEL, "breakpoint instruction"},
    {SIGSYS, 1, "system call forbidden by seccomp"},
    {0, SI_KERNEL, "sent by the kernel"},
};

Crash read_signal(const CoreFile::Signal& signal) {
  const char* abbreviation = ::sigabbrev_np(signal.number);
  Crash crash{.signal = signal.number,
              .code = signal.code,
              .signal_name = abbreviation != nullptr ? format("SIG{}", abbreviation)
                                                     : format("signal {}", signal.number),
              .reason = format("code {}", signal.code)};
  const auto* known = std::ranges::find_if(codes, [&](const Code& one) {
    return (one.signal == 0 || one.signal == signal.number) && one.code == signal.code;
  });
  if (known == std::end(codes)) return crash;
  crash.reason = known->words;
  if (known->detail == Code::Detail::address) crash.fault_address = signal.address;
  // 0 stands for a process in another namespace, or for the kernel.
  if (known->detail == Code::Detail::sender && signal.sender > 0) crash.sender = signal.sender;
  return crash;
}

// x86-64's struct sigcontext, which the kernel fills for every handler.
struct SavedContext {
  static constexpr std::uint64_t offset_in_ucontext = 40;

  std::array<std::uint8_t, 17 * sizeof(std::uint64_t)> registers;
  std::uint64_t flags, segments, error, trap, old_mask, fault_address;
};

std::optional<SavedContext> context_at(const CoreFile& core, std::uint64_t address) {
  std::array<std::uint8_t, sizeof(SavedContext)> bytes{};
  if (!core.read(address, bytes)) return std::nullopt;
  return std::bit_cast<SavedContext>(bytes);
}

Registers registers_of(const SavedContext& context) {
  const arch::CallingConvention& convention = arch::x86_64_convention;
  return arch::read_registers(convention, convention.signal_registers, context.registers);
}

// The trap is the thread's last, which may be long past; but then the instruction will not agree.
std::optional<Fault> handled_fault(const CoreFile& core, const SavedContext& context) {
  constexpr std::uint64_t stack_segment = 12;
  constexpr std::uint64_t page_fault = 14;
  if (context.trap < stack_segment || context.trap > page_fault) return std::nullopt;
  Trap trap{.registers = registers_of(context)};
  if (context.trap == page_fault) trap.address = context.fault_address;
  std::optional<Fault> fault = explain_trap(core, trap);
  if (fault) fault->was_handled = true;
  return fault;
}

std::optional<Fault> fault_under_handler(const CoreFile& core) {
  constexpr std::size_t depth = 64;
  std::array<StackFrame, depth> frames;
  std::vector<Registers> registers(depth, Registers(Architecture::x86_64));
  const WalkResult walk = unwind::Unwinder().walk(core.state_of(core.threads().front()),
                                                  core.code(), frames, registers);
  for (std::size_t i = 0; i < walk.frames; ++i) {
    const std::optional<std::uint64_t> ucontext = registers[i].stack_pointer();
    if (!frames.at(i).is_signal_return || !ucontext) continue;
    const std::optional context = context_at(core, *ucontext + SavedContext::offset_in_ucontext);
    if (std::optional fault = context ? handled_fault(core, *context) : std::nullopt) return fault;
  }
  return std::nullopt;
}

// A signal that a handler raises while it is blocked arrives once the handler has returned. The
// context that it returned to is then still below the stack pointer, under the vector registers.
std::optional<Fault> fault_of_returned_handler(const CoreFile& core) {
  constexpr std::uint64_t reach = 16 << 10;
  const Registers& now = core.threads().front().registers;
  const std::uint64_t top = now.stack_pointer().value_or(0) & ~std::uint64_t{7};
  for (std::uint64_t below = sizeof(SavedContext); below < reach; below += 8) {
    const std::optional context = context_at(core, top - below);
    if (!context) break;
    const Registers saved = registers_of(*context);
    unsigned same = 0;
    while (same < Registers::capacity && saved.get(same) == now.get(same)) ++same;
    if (same == Registers::capacity) return handled_fault(core, *context);
  }
  return std::nullopt;
}

std::optional<Fault> find_fault(const CoreFile& core, const Crash& crash) {
  const bool is_of_memory = crash.signal == SIGSEGV || crash.signal == SIGBUS;
  if (is_of_memory && (crash.fault_address || crash.code == SI_KERNEL)) {
    return explain_trap(core, {.registers = core.threads().front().registers,
                               .address = crash.fault_address,
                               .is_unbacked = crash.signal == SIGBUS && crash.code == BUS_ADRERR});
  }
  std::optional<Fault> fault = fault_under_handler(core);
  return fault || !is_of_memory ? fault : fault_of_returned_handler(core);
}

}  // namespace

std::optional<Crash> explain_crash(const CoreFile& core) {
  const std::optional<CoreFile::Signal>& signal = core.signal();
  if (!signal) return std::nullopt;
  Crash crash = read_signal(*signal);
  crash.tid = core.threads().front().tid;
  if (core.architecture() == Architecture::x86_64) crash.fault = find_fault(core, crash);
  if (crash.fault) crash.fault->description = describe(*crash.fault);
  return crash;
}

}  // namespace dverg::profile
