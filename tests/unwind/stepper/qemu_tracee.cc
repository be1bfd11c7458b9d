// Speaks as much of gdb's remote protocol as stepping takes. QEMU keeps the guest's memory at the
// same addresses in its own process.
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <numeric>
#include <stdexcept>

#include "base/descriptor.h"
#include "base/format.h"
#include "support/scratch_folder.h"
#include "tracee.h"

namespace dverg::test {
namespace {

// The protocol has its own numbers for signals.
constexpr int gdb_trap = 5;
constexpr int gdb_child = 20;
constexpr int gdb_user_1 = 30;

class QemuTracee : public Tracee {
 public:
  explicit QemuTracee(const std::vector<std::string>& command)
      : socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const ScratchFolder folder;
    const std::string path = folder.path("gdb");
    std::vector<std::string> qemu{
        "qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", "/usr/aarch64-linux-gnu", "-g", path};
    qemu.insert(qemu.end(), command.begin(), command.end());
    pid_ = spawn(qemu, false);

    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    while (connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
      if (waitpid(pid_, nullptr, WNOHANG) != 0) throw std::runtime_error("qemu-aarch64 failed");
      usleep(2000);
    }
    ask("?");
  }

  pid_t pid() const override { return pid_; }

  // x0 to x30, sp and pc, which is DWARF's order too.
  Registers registers(Architecture architecture) override {
    const std::string text = ask("g");
    Registers registers(architecture);
    for (std::size_t number = 0; number < 33; ++number) {
      const std::uint64_t reversed = std::stoull(text.substr(number * 16, 16), nullptr, 16);
      registers.set(number, __builtin_bswap64(reversed));
    }
    last_ = registers;
    return registers;
  }

  void run_to(std::uint64_t address) override { continue_to(address); }

  Stop step(int signal) override {
    const std::string reply = resume(signal);
    const int number = std::stoi(reply.substr(1, 2), nullptr, 16);
    if (reply[0] == 'W' || reply[0] == 'X') return {Stop::Kind::exited, number};
    if (number == gdb_trap) return {};
    if (number == gdb_child) return {};  // and is dropped
    if (number != gdb_user_1) throw std::runtime_error("unexpected stop: " + reply);
    return {Stop::Kind::signal_pending, SIGUSR1};
  }

 private:
  std::string continue_to(std::uint64_t address) const {
    ask(format("Z0,{:x},4", address));
    std::string reply = ask("c");
    if (reply[0] == 'T') ask(format("z0,{:x},4", address));
    return reply;
  }

  std::string resume(int signal) {
    constexpr std::uint64_t rt_sigreturn = 139;
    const std::uint64_t address = *last_.program_counter();
    if (signal != 0) {
      interrupted_ = address;
      return ask(format("vCont;S{:02x}", gdb_user_1));
    }
    // A step over svc would run the next instruction too.
    if (ask(format("m{:x},4", address)) != "010000d4") return ask("s");
    return continue_to(last_.get(8) == rt_sigreturn ? interrupted_ : address + 4);
  }

  // A packet is $text#checksum, and is acknowledged by a plus.
  std::string ask(const std::string& question) const {
    const int checksum = std::accumulate(question.begin(), question.end(), 0) & 0xff;
    const std::string packet = format("+${}#{:02x}", question, checksum);
    send(socket_.get(), packet.data(), packet.size(), MSG_NOSIGNAL);
    std::string reply;
    while (reply.size() < 3 || reply[reply.size() - 3] != '#') {
      char bytes[1024];
      const ssize_t count = recv(socket_.get(), bytes, sizeof bytes, 0);
      if (count <= 0) throw std::runtime_error("QEMU did not answer " + question);
      reply.append(bytes, count);
    }
    reply.resize(reply.size() - 3);
    return reply.substr(reply.find('$') + 1);
  }

  Descriptor socket_;
  pid_t pid_ = 0;
  Registers last_{Architecture::aarch64};
  std::uint64_t interrupted_ = 0;
};

}  // namespace

std::unique_ptr<Tracee> start_in_qemu(const std::vector<std::string>& command) {
  return std::make_unique<QemuTracee>(command);
}

}  // namespace dverg::test
