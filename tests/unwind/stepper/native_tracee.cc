#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "tracee.h"

namespace dverg::test {
namespace {

class NativeTracee : public Tracee {
 public:
  explicit NativeTracee(const std::vector<std::string>& command) : pid_(spawn(command, true)) {
    wait();
    request(PTRACE_SETOPTIONS, 0, PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE);
  }

  pid_t pid() const override { return pid_; }

  // In the order of the two processor supplements, and by the C library's names for the fields, so
  // that the unwinder's own tables play no part.
  Registers registers(Architecture architecture) override {
    const user_regs_struct r = read_registers();
    const bool is_wide = architecture == Architecture::x86_64;
    const auto wide = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                       r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
    const auto narrow = {r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.rip};
    Registers registers(architecture);
    unsigned number = 0;
    for (const std::uint64_t value : is_wide ? wide : narrow) {
      registers.set(number++, is_wide ? value : value & 0xffff'ffff);
    }
    return registers;
  }

  void run_to(std::uint64_t address) override {
    constexpr std::uint64_t breakpoint = 0xcc;
    const auto original =
        static_cast<std::uint64_t>(ptrace(PTRACE_PEEKTEXT, pid_, address, nullptr));
    request(PTRACE_POKETEXT, address, breakpoint);
    request(PTRACE_CONT, 0, 0);
    wait();
    request(PTRACE_POKETEXT, address, original);
    request(PTRACE_POKEUSER, offsetof(user_regs_struct, rip), address);
  }

  Stop step(int signal) override {
    request(PTRACE_SINGLESTEP, 0, signal);
    const int status = wait();
    if (!WIFSTOPPED(status)) return {Stop::Kind::exited, status};
    if (status >> 16 == PTRACE_EVENT_CLONE) return follow_new_thread();
    if (WSTOPSIG(status) == SIGTRAP) return {};
    return WSTOPSIG(status) == SIGCHLD ? step(0)
                                       : Stop{Stop::Kind::signal_pending, WSTOPSIG(status)};
  }

 private:
  template <typename Data>
  void request(__ptrace_request what, std::uint64_t address, Data data) const {
    if (ptrace(what, pid_, address, std::uint64_t(data)) != 0) {
      throw std::system_error(errno, std::generic_category(), "ptrace");
    }
  }

  int wait() const {
    int status = 0;
    if (waitpid(pid_, &status, __WALL) < 0) {
      throw std::system_error(errno, std::generic_category(), "waitpid");
    }
    return status;
  }

  user_regs_struct read_registers() const {
    user_regs_struct registers{};
    request(PTRACE_GETREGS, 0, &registers);
    return registers;
  }

  Stop follow_new_thread() {
    unsigned long thread = 0;
    request(PTRACE_GETEVENTMSG, 0, &thread);
    request(PTRACE_DETACH, 0, 0);
    pid_ = static_cast<pid_t>(thread);
    wait();
    return {Stop::Kind::new_thread};
  }

  pid_t pid_;
};

}  // namespace

pid_t spawn(std::vector<std::string> command, bool is_traced) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child != 0) return child;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  if (is_traced) ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
  // The dynamic linker would take thousands of steps over an environment.
  char* environment[] = {nullptr};
  execvpe(arguments[0], arguments.data(), environment);
  _exit(127);
}

std::unique_ptr<Tracee> start_natively(const std::vector<std::string>& command) {
  return std::make_unique<NativeTracee>(command);
}

}  // namespace dverg::test
