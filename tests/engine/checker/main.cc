// Asks one module all kinds of questions from eight threads at once, while its tables are still
// unbuilt, and compares their answers with those of one thread. Most telling under ThreadSanitizer.
// Usage: dverg_thread_checker FILE FUNCTION

#include <algorithm>
#include <array>
#include <functional>
#include <iostream>
#include <latch>
#include <sstream>
#include <thread>

#include "dverg/accesses.h"
#include "dverg/call_frames.h"
#include "dverg/functions.h"
#include "dverg/module_cache.h"
#include "dverg/probes.h"
#include "dverg/symbolizer.h"
#include "dverg/type_conversion.h"
#include "dverg/unwinder.h"
#include "dverg/variables.h"

namespace {

using namespace dverg;  // NOLINT(google-build-using-namespace)

// All that the threads share.
struct Subject {
  Subject(const Module& opened, std::string name)
      : module(opened), function(std::move(name)), variables(opened), accesses(opened) {
    AddressSpaceBuilder builder;
    builder.map(0, std::uint64_t{1} << 32, 0, module);
    space = builder.snapshot();
  }

  // Spread evenly over the code, or over the data.
  std::vector<std::uint64_t> addresses(std::string_view section_name, std::size_t count) const {
    std::vector<std::uint64_t> all;
    for (const SectionInfo& section : module.sections()) {
      for (std::size_t index = 0; section.name == section_name && index < count; ++index) {
        all.push_back(section.address + section.size * index / count);
      }
    }
    return all;
  }

  Module module;
  std::string function;
  Variables variables;
  Accesses accesses;
  std::optional<AddressSpace> space;
};

void symbolize(const Subject& subject, std::ostream& out) {
  const Symbolizer symbolizer(subject.module);
  const std::vector addresses = subject.addresses(".text", 5000);
  for (const SymbolizeOptions& options :
       {SymbolizeOptions{}, {.names = NameStyle::bare, .declarations = true, .aliases = true}}) {
    for (const Location& location : symbolizer.symbolize(addresses, options)) {
      out << location.aliases.size();
      for (const Frame& frame : location.frames) out << frame.function << frame.file << frame.line;
    }
  }
}

void name_data(const Subject& subject, std::ostream& out) {
  for (const std::uint64_t address : subject.addresses(".bss", 50)) {
    if (const auto match = subject.variables.at_data_address(address)) {
      out << match->variable << match->field;
    }
    if (const auto line = Symbolizer(subject.module).variable_declaration(address)) {
      out << line->line;
    }
  }
}

void find_names(const Subject& subject, std::ostream& out) {
  out << subject.module.symbols_named(subject.function).size() << subject.module.info().dwarf_file;
  for (const FunctionInstance& instance : Functions(subject.module).find(subject.function)) {
    out << instance.name << instance.body_address;
  }
}

void list_variables(const Subject& subject, std::ostream& out) {
  for (const PointVariables& point : subject.variables.visible_at(subject.function, true)) {
    for (const VariableInfo& variable : point.variables) out << variable.type << variable.location;
  }
  for (const std::uint64_t address : subject.addresses(".text", 100)) {
    for (const VariableInfo& variable : subject.variables.in_register(address, 3)) {
      out << variable.name;
    }
  }
}

void define_probes(const Subject& subject, std::ostream& out) {
  const ProbeSet probes = Probes(subject.module).define(subject.function + " $vars");
  for (const ProbeDefinition& definition : probes.definitions) out << definition.text;
}

void attribute_accesses(const Subject& subject, std::ostream& out) {
  for (const AddressAccesses& found : subject.accesses.at(subject.addresses(".text", 200))) {
    out << found.function;
    for (const Access& access : found.accesses) out << access.type << access.offset;
  }
}

// Every word of the stack is an address of code, so walks go on through many functions.
void unwind(const Subject& subject, std::ostream& out) {
  const std::vector words = subject.addresses(".text", 2000);
  constexpr std::uint64_t stack_address = std::uint64_t{1} << 40;
  Unwinder unwinder;
  std::array<StackFrame, 16> frames;
  for (const std::uint64_t address : words) {
    ThreadState thread{Registers(Architecture::x86_64),
                       stack_address,
                       {reinterpret_cast<const std::uint8_t*>(words.data()), words.size() * 8}};
    thread.registers.set(7, stack_address);
    thread.registers.set(16, address);
    const WalkResult result = unwinder.walk(thread, subject.space.value(), frames);
    out << result.frames << name(result.end);
    if (const auto row = CallFrames(subject.module).row_at(address)) out << row->begin;
  }
}

void convert_types(const Subject& subject, std::ostream& out) {
  const std::array types = {Types::of(subject.module)};
  out << convert_to_ctf(types).bytes;
}

constexpr std::array jobs = {symbolize,     name_data,          find_names, list_variables,
                             define_probes, attribute_accesses, unwind,     convert_types};
using Answers = std::array<std::string, jobs.size()>;

Answers ask(const Subject& subject, const ModuleCache& cache, std::size_t first_job) {
  Answers answers;
  for (std::size_t step = 0; step < jobs.size(); ++step) {
    const std::size_t job = (first_job + step) % jobs.size();
    std::ostringstream out;
    jobs.at(job)(subject, out);
    answers.at(job) = out.str();
    cache.open(subject.module.path()).take_warnings();
    cache.usage();
  }
  return answers;
}

// With a stride of 0 all threads race for the same tables; with 1, each for others.
bool agrees(const Answers& expected, const char* path, const char* function, std::size_t stride) {
  const ModuleCache cache({.threads = 2});
  const Subject subject(cache.open(path), function);
  std::array<Answers, 8> answers;
  std::latch start(answers.size());
  std::vector<std::jthread> threads;
  threads.reserve(answers.size());
  for (std::size_t thread = 0; thread < answers.size(); ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      answers.at(thread) = ask(subject, cache, thread * stride);
    });
  }
  threads.clear();
  return std::ranges::count(answers, expected) == std::ssize(answers);
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) return 2;
  const ModuleCache cache({.threads = 1});
  const Answers expected = ask(Subject(cache.open(words[1]), words[2]), cache, 0);
  for (const std::string& answer : expected) std::cout << answer.size() << '\n';
  return agrees(expected, words[1], words[2], 0) && agrees(expected, words[1], words[2], 1) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
