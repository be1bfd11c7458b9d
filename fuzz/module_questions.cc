#include <algorithm>

#include "base/format.h"
#include "dverg/accesses.h"
#include "dverg/call_frames.h"
#include "dverg/debug_info.h"
#include "dverg/functions.h"
#include "dverg/probes.h"
#include "dverg/symbolizer.h"
#include "dverg/unwinder.h"
#include "dverg/variables.h"
#include "elf/interposition.h"
#include "elf/links.h"
#include "elf/notes.h"
#include "elf/plt.h"
#include "elf/section_writer.h"
#include "fuzz/questions.h"
#include "module/address_index.h"
#include "module/module.h"
#include "symbolize/index_builder.h"
#include "symbolize/resolver.h"

namespace dverg::fuzz {
namespace {

// That many from each of the first sections of code, or else of data, evenly spread.
std::vector<std::uint64_t> addresses_in(const Module& module, std::uint64_t count,
                                        bool of_code = true) {
  std::vector<std::uint64_t> addresses;
  for (const SectionInfo& section : module.sections()) {
    if (!section.loaded || section.executable != of_code || addresses.size() >= 4 * count) continue;
    const std::uint64_t step = (section.size / count) + 1;
    for (std::uint64_t i = 0; i < count && i * step < section.size; ++i)
      addresses.push_back(section.address + (i * step));
  }
  return addresses;
}

void see_entry(const Entry& entry) {
  for (const Attribute& attribute : entry.attributes()) {
    if (const auto* text = std::get_if<std::string_view>(&attribute.value)) see(*text);
    if (const auto* block = std::get_if<Bytes>(&attribute.value)) see(as_text(*block));
    if (const auto* other = std::get_if<Entry>(&attribute.value)) other->parent();
  }
  see(entry.name(NameStyle::qualified));
  see(entry.declaration().value_or(SourceLine{}).file);
  see(entry.call_site().value_or(SourceLine{}).file);
  entry.code_ranges();
}

std::string spell(const Location& location) {
  std::string text;
  for (const Frame& frame : location.frames)
    text += format("{} {}:{}:{}; ", frame.function, frame.file, frame.line, frame.column);
  return text;
}

std::optional<Architecture> architecture_of(const elf::File& file) {
  if (file.machine() == EM_X86_64) return Architecture::x86_64;
  if (file.machine() == EM_386) return Architecture::x86_32;
  return file.machine() == EM_AARCH64 ? std::optional(Architecture::aarch64) : std::nullopt;
}

}  // namespace

void see_location(const Location& location) {
  see(location.symbol.name);
  for (const std::string_view alias : location.aliases) see(alias);
  for (const Frame& frame : location.frames) {
    for (const std::string_view text : {frame.function, frame.file, frame.declaration_file})
      see(text);
  }
}

void ask_container(const Module& module) {
  const elf::File& file = module.state()->binary();
  for (const elf::Section& section : first_of(file.sections(), 64))
    attempt([&] { see(as_text(file.contents(section).bytes())); });
  for (const elf::Segment& segment : first_of(file.segments(), 16))
    attempt([&] { see(as_text(file.loaded_bytes(segment.address))); });
  for (const elf::Note& note : elf::read_notes(file)) see(as_text(note.data));
  attempt([&] { see(elf::debug_link(file).value_or(elf::DebugLink{}).name); });
  attempt([&] { see(elf::alt_link(file).value_or(elf::AltLink{}).path); });
  attempt([&] {
    for (const elf::PltStub& stub : elf::read_plt_stubs(file)) see(stub.target);
  });
  attempt([&] { elf::IndirectData(file).find(file.entry_point()); });
  attempt([&] { elf::copy_with_section(file, ".ctf", "new", see); });
  attempt([&] { see(module.info().build_id); });
  for (const SymbolInfo& symbol : module.symbols_named("main")) see(symbol.name);
  for (const std::string& name : module.symbols_near("mian")) see(name);
}

void ask_entries(const Module& module) {
  for (const std::vector units = DebugInfo(module).units(); const Unit& unit : first_of(units, 4)) {
    attempt([&] {
      see(unit.producer());
      unit.code_ranges();
      unit.functions();
      unit.inlined_calls();
      unit.main_program();
    });
    attempt([&] {
      unsigned count = 0;
      unit.root().walk([&](const Entry& entry, unsigned) {
        attempt([&] { see_entry(entry); });
        return ++count < 200 ? Walk::enter : Walk::stop;
      });
    });
  }
}

void ask_line_tables(const Module& module) {
  for (const std::vector units = DebugInfo(module).units(); const Unit& unit : first_of(units, 4)) {
    attempt([&] {
      for (const std::string_view file : unit.source_files()) see(file);
      answers += unit.line_rows().size();
    });
  }
  for (const char* place : {"*.c*", "main"}) {
    attempt([&] {
      for (const LineListing& listing : Functions(module).lines(place)) see(listing.file);
    });
  }
}

void ask_locations(const Module& module) {
  const Symbolizer symbolizer(module);
  const std::vector addresses = addresses_in(module, 32);
  for (const Location& location :
       symbolizer.symbolize(addresses, {.declarations = true, .aliases = true}))
    see_location(location);
  for (const std::uint64_t address : first_of(addresses, 2))
    see_location(symbolizer.symbolize(address, {.names = NameStyle::linkage, .inlines = false})[0]);
  for (const std::uint64_t address : addresses_in(module, 2, /*of_code=*/false)) {
    see(symbolizer.symbol_at(address).value_or(SymbolMatch{}).name);
    see(symbolizer.variable_declaration(address).value_or(SourceLine{}).file);
  }
}

void ask_index(const Module& module) {
  const module::Module& state = *module.state();
  if (state.debug() == nullptr) return;
  module::IndexWriter writer;
  symbolize::build_index(state, writer);
  std::string bytes;
  for (const std::string_view part : writer.finish({})) bytes += part;
  const module::AddressIndex index(as_bytes(bytes));
  Arena storage;
  symbolize::Resolver from_index(state, {}, storage);
  symbolize::Resolver from_dwarf(state, {}, storage);
  for (const std::uint64_t address : addresses_in(module, 32)) {
    Location location;
    if (!from_index.describe(address, index, location)) continue;
    see_location(location);
    const std::string expected = spell(from_dwarf.resolve(address));
    if (spell(location) != expected)
      fault(format("at {:#x} the index says {}, and DWARF {}", address, spell(location), expected));
  }
}

void ask_variables(const Module& module) {
  const Variables variables(module);
  for (const std::uint64_t address : addresses_in(module, 5)) {
    for (const ScopeInfo& scope : variables.scopes_at(address)) see(scope.name);
    attempt([&] {
      for (const PointVariables& point : variables.visible_at(format("{:#x}", address), true)) {
        for (const VariableInfo& variable : first_of(point.variables, 3)) {
          see(variable.location);
          for (const char* path : {"[1]", "->next", ".b"})
            attempt([&] { variables.find(address, variable.name + path); });
        }
      }
    });
    variables.in_register(address, 5);
  }
  for (const std::uint64_t address : addresses_in(module, 3, /*of_code=*/false))
    see(variables.at_data_address(address).value_or(DataMatch{}).variable);
}

void ask_probes(const Module& module) {
  for (const FunctionInstance& instance : Functions(module).find("*")) see(instance.name);
  Probes probes(module);
  for (const char* spec : {"* $vars", "main:2 $vars", "main%return $retval", "%shop:sold"}) {
    attempt([&] {
      for (const ProbeDefinition& definition : probes.define(spec).definitions)
        see(definition.text);
    });
  }
}

void ask_accesses(const Module& module) {
  Accesses(module).visit_all({.visit = [](const AccessListing& listing, unsigned) {
    see(listing.function);
    for (const Access& access : listing.accesses) see(access.type);
  }});
}

void ask_frame_rows(const Module& module) {
  const CallFrames frames(module);
  for (const std::uint64_t address : addresses_in(module, 8))
    attempt([&] { answers += frames.row_at(address).has_value() ? 1 : 0; });
  for (std::size_t i = 0; i < std::min<std::size_t>(frames.size(), 16); ++i) {
    attempt([&] {
      const CallFrameEntry entry = frames.entry(i).value();
      for (const std::vector rows = entry.rows(); const CallFrameRow& row : first_of(rows, 16)) {
        see(entry.spell(row.cfa.expression));
        for (const RegisterRule& rule : row.rules) see(entry.spell(rule.expression));
      }
    });
  }
}

void ask_walks(const Module& module) {
  const elf::File& file = module.state()->binary();
  const std::optional architecture = architecture_of(file);
  const std::vector addresses = addresses_in(module, 12);
  if (!architecture || addresses.empty()) return;
  AddressSpaceBuilder mappings;
  for (const elf::Segment& segment : first_of(file.segments(), 16)) {
    if (segment.is_code())
      mappings.map(segment.address, segment.address + segment.memory_size, segment.offset, module);
  }
  const AddressSpace space = mappings.snapshot();

  // Return addresses, and some frame pointers.
  constexpr std::uint64_t top = 0x7000'0000;
  const std::size_t word = *architecture == Architecture::x86_32 ? 4 : 8;
  std::vector<std::uint8_t> stack(64 * word);
  for (std::size_t i = 0; i < 64; ++i) {
    const std::uint64_t value =
        i % 4 == 2 ? top + ((i + 4) * word) : addresses[i % addresses.size()];
    std::memcpy(&stack[i * word], &value, word);
  }
  Unwinder unwinder;
  std::vector<StackFrame> frames(6);
  std::vector recovered(frames.size(), Registers(*architecture));
  for (const std::uint64_t address : addresses) {
    ThreadState thread{Registers(*architecture), top, stack};
    for (unsigned number = 0; number < Registers::capacity; ++number) {
      const std::string_view name = register_name(*architecture, number);
      const bool is_code = name == "rip" || name == "eip" || name == "pc" || name == "x30";
      thread.registers.set(number, is_code ? address : top + (2 * word));
    }
    for (const std::span<Registers> registers : {std::span<Registers>(), std::span(recovered)}) {
      const std::size_t count = unwinder.walk(thread, space, frames, registers).frames;
      if (count > 1 && frames[1].origin != FrameOrigin::frame_pointer) ++answers;
    }
  }
}

}  // namespace dverg::fuzz
