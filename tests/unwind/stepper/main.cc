// Runs a program one instruction at a time, and checks the unwinder at each.
//
// Usage: dverg_stepper [OPTION...] PROGRAM [ARGUMENT...]
//   --loader       start in the dynamic linker, not at the program's entry point
//   --debug-files  use the system's debug files
//   --dump=N       copy N bytes of the stack
//   --transit=N    excuse the N instructions before a long jump, which is under way by then
//   --storm        once the program has had a signal, send another before every instruction
#include <sched.h>

#include <filesystem>
#include <iostream>

#include "module/module.h"
#include "referee.h"
#include "tracee.h"

namespace dverg::test {
namespace {

struct Options {
  bool from_loader = false;
  bool storm = false;
  std::size_t dump = 8192;
  std::uint64_t transit = 0;
  ModuleOptions modules{.sysroot = "/nonexistent"};
  std::vector<std::string> command;
};

Options parse(std::span<char*> words) {
  Options options;
  for (const std::string word : words) {
    const auto number = [&] { return std::stoull(word.substr(word.find('=') + 1)); };
    if (word == "--loader") {
      options.from_loader = true;
    } else if (word == "--debug-files") {
      options.modules.sysroot.clear();
    } else if (word == "--storm") {
      options.storm = true;
    } else if (word.starts_with("--dump=")) {
      options.dump = number();
    } else if (word.starts_with("--transit=")) {
      options.transit = number();
    } else {
      options.command.push_back(word);
    }
  }
  return options;
}

Architecture architecture_of(const Module& program) {
  const std::uint16_t machine = program.state()->binary().machine();
  if (machine == EM_AARCH64) return Architecture::aarch64;
  return machine == EM_386 ? Architecture::x86_32 : Architecture::x86_64;
}

// The two processes take turns, and waking another core for each step costs more than the step.
void stay_on_this_core() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(sched_getcpu(), &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

int run(const Options& options) {
  stay_on_this_core();
  const Module program =
      Module::open(std::filesystem::canonical(options.command.at(0)), options.modules);
  const Architecture architecture = architecture_of(program);
  const std::unique_ptr tracee = architecture == Architecture::aarch64
                                     ? start_in_qemu(options.command)
                                     : start_natively(options.command);
  Process process(tracee->pid(), program, options.modules);
  Registers before = tracee->registers(architecture);
  if (!options.from_loader && before.program_counter() != process.entry_point()) {
    tracee->run_to(process.entry_point());
    before = tracee->registers(architecture);
  }

  ShadowStack shadow(process);
  Referee referee(process, options.dump);
  int signal = 0;
  int storm_signal = 0;
  for (;;) {
    referee.judge(before, shadow.frames());
    const Stop stop = tracee->step(signal);
    if (stop.kind == Stop::Kind::exited) {
      std::cout << "machine\t" << program.info().machine << "\t1\n";
      referee.print();
      return stop.number == 0 ? 0 : 1;
    }
    const Registers after = tracee->registers(architecture);
    const bool was_in_handler = shadow.is_in_handler();
    const bool has_moved = after.program_counter() != before.program_counter();
    if (stop.kind == Stop::Kind::new_thread) {
      shadow.clear();
    } else if (signal != 0) {
      shadow.follow_signal(before, after);
    } else if (has_moved && shadow.follow_instruction(before, after)) {
      referee.excuse(options.transit);
    }

    if (stop.kind == Stop::Kind::signal_pending) {
      signal = stop.number;
      storm_signal = options.storm ? signal : 0;
    } else {
      signal = was_in_handler || shadow.is_in_handler() ? 0 : storm_signal;
    }
    before = after;
  }
}

}  // namespace
}  // namespace dverg::test

int main(int count, char** words) {
  try {
    return dverg::test::run(dverg::test::parse({words + 1, words + count}));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
