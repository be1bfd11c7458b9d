// Runs a program one instruction at a time, and holds each local variable against its name:
//   v7  is 7 times the seed; if it is wider than a word, the next is 8 times the seed, and so on
//   k7  is 7, and m7 is -7
//   p7  points or refers to a word that is 7 times the seed
// One that is no parameter has its value from the line after its declaration.
//
// Usage: dverg_value_checker PROGRAM. It gives the seed to the program as its argument, and prints
// "VERDICT<tab>FUNCTION<tab>VARIABLE<tab>PLACE<tab>DETAIL" for each look.
#include <filesystem>
#include <iostream>
#include <map>

#include "base/format.h"
#include "dwarf/declarations.h"
#include "dwarf/line_index.h"
#include "unwind/stepper/process.h"
#include "unwind/stepper/tracee.h"
#include "variables/locator.h"
#include "variables/prologue.h"

namespace dverg::test {
namespace {

using variables::Piece;
using variables::Term;

constexpr std::uint64_t seed = 0x1357'9bdf'2468'ace1;

struct Thread : variables::TermInputs {
  Thread(const Process& memory, std::uint64_t load_bias) : process(&memory), bias(load_bias) {}

  std::optional<std::uint64_t> leaf(const Term& term) const override {
    if (term.kind() == Term::Kind::module_address) return term.number() + bias;
    if (term.kind() == Term::Kind::thread_local_ || term.number() > 15) return std::nullopt;
    return (term.kind() == Term::Kind::register_ ? now : at_entry).get(term.number());
  }
  std::optional<std::uint64_t> load(const Term& term, std::uint64_t address) const override {
    return process->number_at(address, term.size());
  }

  const Process* process;
  std::uint64_t bias;
  Registers now{Architecture::x86_64};
  Registers at_entry{Architecture::x86_64};
};

std::uint64_t size_of(const dwarf::Entry& entry) {
  if (entry.tag() == Tag::pointer_type || entry.tag() == Tag::reference_type) return 8;
  if (const dwarf::Value size = entry.value(At::byte_size)) return size.number;
  const dwarf::Inherited type = dwarf::inherited(entry, At::type).value();
  return size_of(type.owner.unit().reference(type.value).value());
}

std::optional<std::uint8_t> byte_at(const variables::Storage& storage, std::uint64_t index,
                                    const variables::Locator& locator, const Thread& thread) {
  for (const Piece& piece : storage) {
    if (piece.bit_size % 8 != 0 || piece.bit_offset != 0) break;
    if (piece.bit_size != 0 && index >= piece.bit_size / 8) {
      index -= piece.bit_size / 8;
      continue;
    }
    if (piece.kind == Piece::Kind::bytes && index < piece.bytes.size()) return piece.bytes[index];
    if (piece.kind == Piece::Kind::memory)
      return evaluate(locator.unless_blank(Term::load(piece.term.plus(index), 1)), thread);
    const std::optional number = evaluate(piece.term, thread);
    if (number && index < 8) return *number >> (8 * index);
    break;
  }
  return std::nullopt;
}

// Of a pointer.
variables::Storage target_of(const variables::Storage& storage, const variables::Locator& locator,
                             const Thread& thread) {
  const Piece& first = storage.front();
  if (first.target && first.offset == 0) return locator.locate(*first.target);
  std::uint64_t address = 0;
  for (unsigned i = 0; i < 8; ++i) {
    const std::optional byte = byte_at(storage, i, locator, thread);
    if (!byte) return {Piece{.term = first.term}};
    address |= std::uint64_t{*byte} << (8 * i);
  }
  return {{Piece::Kind::memory, Term::constant(address)}};
}

std::string_view judge(const variables::Variable& variable, const variables::Storage& storage,
                       const variables::Locator& locator, const Thread& thread) {
  const char letter = variable.name.front();
  const std::uint64_t number = std::stoull(std::string(variable.name.substr(1)));
  const std::uint64_t constant = letter == 'k' ? number : -number;
  const std::uint64_t size = letter == 'p' ? 8 : size_of(variable.entry);
  bool is_whole = true;
  for (std::uint64_t i = 0; i < size; ++i) {
    const std::uint64_t word =
        letter == 'v' || letter == 'p' ? (number + (i / 8)) * seed : constant;
    const std::optional byte = byte_at(storage, i, locator, thread);
    if (byte && *byte != static_cast<std::uint8_t>(word >> (8 * (i % 8)))) return "wrong";
    is_whole &= byte.has_value();
  }
  return is_whole ? "right" : "unread";
}

bool is_tracked(const variables::Variable& variable) {
  const std::vector<dwarf::LocationRange> ranges = dwarf::read_locations(variable.entry);
  return !ranges.empty() && !ranges.front().is_unbounded();
}

bool is_initialized(const variables::Variable& variable, std::uint32_t line) {
  const std::optional declared = dwarf::declaration_line(variable.entry);
  return variable.is_parameter || is_tracked(variable) || (declared && line > declared->line);
}

void look(const module::Module& module, const variables::CodePoint& point, std::uint32_t line,
          const Thread& thread) {
  const variables::Scopes scopes(point);
  const variables::Locator locator(module, scopes);
  const std::uint64_t address = point.moment.address;
  std::string_view place = "statement";
  if (point.moment.view == dwarf::Moment::last_view) place = "instruction";
  if (address < variables::address_after_prologue(scopes.function())) place = "prologue";
  for (const variables::Variable& variable : scopes.locals()) {
    if (variable.name.find_first_of("0123456789") != 1 || !is_initialized(variable, line)) continue;
    variables::Storage storage = locator.locate(variable.entry);
    if (variable.name.front() == 'p') storage = target_of(storage, locator, thread);
    std::cout << format("{}\t{}\t{}\t{}\t{} line {} at {:#x} {}\n",
                        judge(variable, storage, locator, thread), dwarf::bare_name(point.instance),
                        variable.name, place, is_tracked(variable) ? "tracked" : "fixed", line,
                        address, storage.front().term.reason());
  }
}

// `line` is that of the last statement that this function began.
void look_at_all_views(const module::Module& module, const variables::CodePoint& point,
                       std::uint32_t& line, const Thread& thread) {
  const std::uint64_t address = point.moment.address;
  const dwarf::LineIndex& index = point.instance.unit().line_index();
  index.for_each_sequence_holding(address, [&](dwarf::LineIndex::Sequence sequence) {
    index.run_from(sequence, address, [&](const LineRow& row, std::uint32_t view) {
      if (row.address == address && row.is_statement) {
        line = row.line;
        look(module, {{address, view}, point.instance}, line, thread);
      }
      return row.address == address;
    });
  });
  look(module, point, line, thread);
}

int run(const std::string& path) {
  const ModuleOptions options{.sysroot = "/nonexistent"};
  const Module program = Module::open(std::filesystem::canonical(path), options);
  const module::Module& module = *program.state();
  const std::unique_ptr tracee = start_natively({path, std::to_string(seed)});
  const Process process(tracee->pid(), program, options);
  tracee->run_to(process.entry_point());
  Thread thread(process, process.entry_point() - module.binary().entry_point());
  std::map<std::uint64_t, Registers> entries;  // no function calls itself
  std::map<std::uint64_t, std::uint32_t> lines;

  Stop stop;
  for (; stop.kind == Stop::Kind::stepped; stop = tracee->step(0)) {
    thread.now = tracee->registers(Architecture::x86_64);
    const std::uint64_t address = thread.now.program_counter().value() - thread.bias;
    const std::optional point = variables::point_at(module, address);
    if (!point) continue;
    const std::optional entry = variables::entry_address(variables::Scopes(*point).function());
    if (entry == address) entries.insert_or_assign(address, thread.now);
    thread.at_entry = entries.at(entry.value());
    look_at_all_views(module, *point, lines[*entry], thread);
  }
  for (const Error& warning : program.take_warnings()) std::cerr << warning.what() << '\n';
  return stop.kind == Stop::Kind::exited && stop.number == 0 ? 0 : 1;
}

}  // namespace
}  // namespace dverg::test

int main(int count, char** words) {
  try {
    return count == 2 ? dverg::test::run(words[1]) : 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
