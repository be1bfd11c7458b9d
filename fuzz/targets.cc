#include <algorithm>

#include "btf/btf.h"
#include "ctf/ctf.h"
#include "dverg/fields.h"
#include "dverg/functions.h"
#include "dverg/log.h"
#include "dverg/probes.h"
#include "dverg/stacks.h"
#include "dverg/variables.h"
#include "fuzz/questions.h"
#include "fuzz/sections.h"
#include "module/address_index.h"
#include "module/module.h"
#include "support/dwarf_assembler.h"
#include "support/frame_writer.h"
#include "symbolize/resolver.h"
#include "variables/location_expression.h"

namespace dverg::fuzz {
namespace {

// `open` makes something of the input, and each question about that is a step.
template <typename Open, typename... Questions>
std::vector<Step> steps(const Open& open, Questions... questions) {
  return {[open = open, questions](Bytes input) { questions(open(input)); }...};
}

auto of_types(void (*ask)(const Types&)) {
  return [ask](const Module& module) { ask(Types::of(module)); };
}

// The sound program that specs and indexes are about.
const Module& probed() {
  static const Module module = Module::open("programs/probed", one_thread);
  return module;
}

// The expression is the location of a struct, and the rule for a frame's address and for a
// register.
Module open_expression(Bytes input) {
  using namespace test;
  const std::string expression(as_text(input));
  const auto member = [](const char* name, std::uint64_t offset) {
    return entry(Tag::member)
        .name(name)
        .refer(At::type, "long")
        .number(At::data_member_location, offset);
  };
  const auto base = [](const char* name, std::uint64_t size, std::uint64_t encoding) {
    return entry(Tag::base_type)
        .name(name)
        .label(name)
        .number(At::byte_size, size)
        .number(At::encoding, encoding);
  };
  const EntryTree function = subprogram("main")
                                 .code(0x1000, 0x1010)
                                 .text(At::frame_base, "\x9c", Form::exprloc)
                                 .children({entry(Tag::variable)
                                                .name("v")
                                                .refer(At::type, "pair")
                                                .text(At::location, expression, Form::exprloc)});
  const EntryTree root =
      compile_unit()
          .code(0x1000, 0x1010)
          .children({base("long", 8, 5), base("unsigned", 4, 7), base("double", 8, 4),
                     entry(Tag::structure_type)
                         .label("pair")
                         .number(At::byte_size, 16)
                         .children({member("a", 0), member("b", 8)}),
                     function});

  const std::string block = ByteWriter().uleb(expression.size()).raw(expression).bytes();
  FrameWriter frames;
  frames.common()
      .entry(0x1000, 8, bytes_of({0x16, 3}) + block)
      .entry(0x1008, 8, bytes_of({0x0f}) + block);
  ElfWriter file = assemble({{.root = root}}).link({0x1000, 0x1010});
  file.section({".eh_frame", frames.bytes(), SHT_PROGBITS, SHF_ALLOC, frames.layout().address});
  return open_elf(as_bytes(with_code_segment(file.bytes())));
}

struct MadeUpInputs final : variables::TermInputs {
  std::optional<std::uint64_t> leaf(const variables::Term& term) const override {
    return term.number() - 1;
  }
  std::optional<std::uint64_t> load(const variables::Term&, std::uint64_t address) const override {
    return ~address;
  }
};

void compute_expression(Bytes input) {
  using variables::Term;
  static const Module module = open_expression({});
  const dwarf::Unit& unit = *symbolize::find_match(*module.state(), 0x1000).unit;
  const Region region({}, input, std::endian::little);
  const auto base = [] { return Term::leaf(Term::Kind::register_, 6); };
  for (const variables::Piece& piece :
       variables::evaluate_location(unit, Cursor(region), {base, base}))
    answers += variables::evaluate(piece.term, MadeUpInputs()).has_value() ? 1 : 0;
}

StackReader open_stacks(Bytes input, bool with_variables) {
  return StackReader::open(write_scratch(input),
                           {.modules = one_thread, .variables = with_variables});
}

Step write_stacks(StackFormat format, bool with_variables = false) {
  return [=](Bytes input) {
    answers += open_stacks(input, with_variables).write(format, [](std::string_view) {}).stacks;
  };
}

void name_kernel_frames(Bytes input) {
  const StackOptions options{.modules = one_thread,
                             .vmlinux = input.size() % 2 == 0 ? sound_kernel : "",
                             .kallsyms = "programs/kallsyms"};
  StackReader::open(write_scratch(input), options).visit([](const Stack& stack) {
    for (const CodePlace* place : stack.places) see_location(place->location);
  });
}

// The core is sound, and the input is its program's debug file.
void read_values(Bytes input) {
  StackOptions options{.modules = one_thread, .variables = true};
  options.modules.debug_file = write_scratch(as_bytes(link_sections(input)));
  StackReader::open("programs/assorted.core", options)
      .write(StackFormat::text,
             [](std::string_view text) { answers += std::ranges::count(text, '{'); });
}

void list_modules(Bytes input) {
  for (const MappedModule& module : open_stacks(input, false).modules()) see(module.file);
}

void count_fields(Bytes input) {
  answers +=
      profile_fields(write_scratch(input), {.samples = {.modules = one_thread}}).total.samples;
}

std::vector<Step> type_steps(const Step& read, const TypeOptions& options) {
  const auto open = [options](Bytes input) {
    return Types::open(write_scratch(input), options, one_thread);
  };
  std::vector<Step> all = steps(open, ask_layouts, ask_ctf, ask_btf, ask_c_header);
  all.push_back(read);
  return all;
}

// These two read from the heap, where AddressSanitizer knows the input's end.
void read_ctf(Bytes input) {
  for (const ctf::Dictionary& dictionary : ctf::read(Region({}, input, std::endian::little)))
    answers += dictionary.graph->nodes.size();
}

void read_btf(Bytes input) {
  static const btf::SharedFile base = btf::open(sound_base);
  const Region bytes({}, input, std::endian::little);
  answers += btf::read(*btf::open(bytes, base)).graph.nodes.size();
}

// The input is an index without its pages' checksums. Its size and checksums are set right, or
// hardly any mutation would reach the reader.
void read_index(Bytes input) {
  using namespace module::index_format;
  if (input.size() < sizeof(Header)) return;
  const Bytes body = input.subspan(sizeof(Header));
  std::vector<std::uint8_t> bytes(input.size() +
                                  (align_up(body.size(), page_size) / page_size * 4));
  std::ranges::copy(input, bytes.begin());
  store(&bytes[offsetof(Header, body_size)], static_cast<std::uint32_t>(body.size()));
  store(&bytes[offsetof(Header, checksum)], checksum({bytes.data(), offsetof(Header, checksum)}));
  for (std::size_t at = 0; at < body.size(); at += page_size) {
    store(&bytes[input.size() + (at / page_size * 4)],
          checksum(body.subspan(at, std::min(page_size, body.size() - at))));
  }

  const module::AddressIndex index(bytes, {}, [](std::string& path) { path.insert(0, "/"); });
  attempt([&] {
    for (const Error& warning : index.origin().warnings) see(name(warning.code()));
  });
  Arena storage;
  symbolize::Resolver resolver(*probed().state(), {.declarations = true}, storage);
  for (std::uint64_t address = 0x1000; address < 0x1200; address += 13) {
    if (Location location; resolver.describe(address, index, location)) see_location(location);
  }
  for (std::uint64_t address = 0x4000; address < 0x4040; address += 8) {
    if (std::optional<SourceLine> line; index.find_variable(address, line) && line) see(line->file);
  }
}

void define_probe(const Module& module, std::string_view spec) {
  for (const ProbeDefinition& definition : Probes(module).define(spec).definitions) {
    if (definition.text.find_first_of(std::string_view("\n\0", 2)) != std::string::npos)
      fault("a definition is not one line");
    see(definition.text);
  }
}

void define_uprobe(std::string_view spec) { define_probe(probed(), spec); }

void define_kprobe(std::string_view spec) {
  static const Module module = Module::open(sound_kernel, one_thread);
  define_probe(module, spec);
}

void list_variables(std::string_view spec) {
  answers += Variables(probed()).visible_at(spec).size();
}
void list_lines(std::string_view spec) { answers += Functions(probed()).lines(spec).size(); }

void annotate_log(std::string_view log) {
  LogAnnotator annotator({.modules = one_thread, .vmlinux = sound_kernel});
  const std::size_t half = log.size() / 2;
  for (const std::vector<LogFrame>& frames :
       {annotator.read(log.substr(0, half)), annotator.read(log.substr(half)),
        annotator.finish()}) {
    for (const LogFrame& frame : frames) see_location(frame.location);
  }
}

}  // namespace

std::vector<Target> targets() {
  std::vector<Step> expressions =
      steps(open_expression, ask_variables, ask_probes, ask_frame_rows, ask_walks);
  expressions.emplace_back(compute_expression);
  std::vector<Step> ctf = type_steps(read_ctf, {});
  ctf.emplace_back([](Bytes input) { ask_dictionaries(as_text(input)); });
  using enum StackFormat;
  return {
      {"elf", steps(open_elf, ask_container, ask_locations, ask_walks, ask_probes, ask_accesses)},
      {"entries", steps(open_sections, ask_entries, ask_locations, ask_index, ask_variables,
                        ask_probes, ask_accesses, of_types(ask_layouts), of_types(ask_ctf),
                        of_types(ask_btf), of_types(ask_c_header))},
      {"lines", steps(open_sections, ask_line_tables, ask_locations, ask_index)},
      {"expressions", expressions},
      {"frames", steps(open_sections, ask_frame_rows, ask_walks)},
      {"recordings",
       {write_stacks(text), write_stacks(json), write_stacks(folded), write_stacks(pprof),
        list_modules, count_fields, name_kernel_frames}},
      {"cores",
       {write_stacks(text), write_stacks(text, true), write_stacks(json, true), list_modules}},
      {"values", {read_values}},
      {"ctf", ctf},
      {"btf", type_steps(read_btf, {.base = sound_base})},
      {"index", {read_index}},
      {"specs", steps(as_text, define_uprobe, list_variables, list_lines, define_kprobe)},
      {"logs", steps(as_text, annotate_log)},
  };
}

}  // namespace dverg::fuzz
