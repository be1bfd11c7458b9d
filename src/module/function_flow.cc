#include "module/function_flow.h"

#include <algorithm>
#include <array>

#include "dverg/thread_state.h"
#include "dwarf/call_site.h"
#include "dwarf/declarations.h"
#include "dwarf/function_index.h"
#include "dwarf/landing_pads.h"
#include "dwarf/ranges.h"
#include "elf/relocations.h"
#include "module/module.h"

namespace dverg::module {
namespace {

using code::Flow;
using code::Instruction;
using namespace std::string_view_literals;

// Those of the C, C++ and Rust runtimes, which compilers call without declaring them.
bool is_known_not_to_return(std::string_view name) {
  static constexpr std::array names{"abort"sv,
                                    "exit"sv,
                                    "_exit"sv,
                                    "_Exit"sv,
                                    "quick_exit"sv,
                                    "longjmp"sv,
                                    "_longjmp"sv,
                                    "siglongjmp"sv,
                                    "__longjmp_chk"sv,
                                    "pthread_exit"sv,
                                    "__assert_fail"sv,
                                    "__stack_chk_fail"sv,
                                    "__stack_chk_fail_local"sv,
                                    "__chk_fail"sv,
                                    "_Unwind_Resume"sv,
                                    "__cxa_throw"sv,
                                    "__cxa_rethrow"sv,
                                    "__cxa_bad_cast"sv,
                                    "__cxa_bad_typeid"sv,
                                    "__cxa_call_unexpected"sv,
                                    "__cxa_throw_bad_array_new_length"sv,
                                    "_ZSt9terminatev"sv};
  return std::ranges::find(names, name) != names.end() ||
         (name.starts_with("_ZSt") && name.find("__throw_") == 6);
}

// Where the calls return to whose callees are declared never to do so.
std::vector<std::uint64_t> declared_dead_ends(const dwarf::Entry& function) {
  std::vector<std::uint64_t> addresses;
  for (dwarf::Walker walker(function); walker.next();) {
    const std::optional<dwarf::CallSite> site = dwarf::read_call_site(walker.entry());
    if (site && dwarf::inherited(site->callee, At::noreturn))
      addresses.push_back(site->return_address);
  }
  std::ranges::sort(addresses);
  return addresses;
}

std::optional<dwarf::Entry> find_function(const DebugData& debug, std::uint64_t address) {
  for (const dwarf::UnitMap::Source source : dwarf::UnitMap::sources) {
    const dwarf::UnitMap::Table& table = debug.unit_map().table(source);
    for (const std::uint32_t number : table.all_at(address)) {
      const dwarf::Unit& unit = table.unit(number).full();
      if (const auto* function = unit.function_index().find(address))
        return unit.entry_at(function->offset);
    }
  }
  return std::nullopt;
}

}  // namespace

FunctionFlow::FunctionFlow(const Module& module)
    : module_(&module),
      has_thunks_(module.binary().find_section(".retpoline_sites") != nullptr ||
                  module.binary().find_section(".return_sites") != nullptr),
      has_handlers_(std::ranges::any_of(module.binary().sections(), [](const elf::Section& one) {
        return one.name.starts_with(".gcc_except_table");
      })) {}

void FunctionFlow::prepare() const {
  if (!has_thunks_) return;
  module_->warnings().guard([&] {
    module_->symbols().all();
    patches();
    module_->call_frames().size();
  });
}

std::optional<code::FlowGraph> FunctionFlow::of(const dwarf::Entry& function) const {
  code::FunctionCode code;
  module_->warnings().guard([&] {
    for (const dwarf::Range range : dwarf::code_ranges(function))
      code.parts.push_back({range.begin, range.end});
  });
  return build(std::move(code), &function);
}

std::shared_ptr<const code::FlowGraph> FunctionFlow::shared(const dwarf::Entry& function) const {
  constexpr std::size_t kept = 32;
  {
    const std::scoped_lock lock(recent_mutex_);
    for (const auto& [identity, graph] : recent_) {
      if (identity == function.identity()) return graph;
    }
  }
  std::optional built = of(function);
  auto graph = built ? std::make_shared<const code::FlowGraph>(std::move(*built)) : nullptr;
  const std::scoped_lock lock(recent_mutex_);
  recent_.emplace_front(function.identity(), graph);
  if (recent_.size() > kept) recent_.pop_back();
  return graph;
}

std::optional<code::FlowGraph> FunctionFlow::at(std::uint64_t address) const {
  if (const std::optional<dwarf::Entry> function = function_at(address)) return of(*function);
  const std::optional<code::Span> extent = extent_at(address);
  return extent ? of(*extent) : std::nullopt;
}

std::optional<code::FlowGraph> FunctionFlow::of(code::Span extent) const {
  return build({.parts = {extent}}, nullptr);
}

std::optional<dwarf::Entry> FunctionFlow::function_at(std::uint64_t address) const {
  std::optional<dwarf::Entry> function;
  if (const DebugData* debug = module_->debug())
    module_->warnings().guard([&] { function = find_function(*debug, address); });
  return function;
}

std::optional<code::FlowGraph> FunctionFlow::build(code::FunctionCode code,
                                                   const dwarf::Entry* function) const {
  if (code.parts.empty()) return std::nullopt;
  code.entry = code.parts.front().begin;
  if (has_thunks_) code.see_through_thunk = [&](Instruction& one) { see_through_thunk(one); };
  std::optional<std::vector<std::uint64_t>> dead_ends;
  code.never_returns = [&](const Instruction& call) {
    if (function != nullptr && !dead_ends) dead_ends = declared_dead_ends(*function);
    return (dead_ends && std::ranges::binary_search(*dead_ends, call.end())) || never_returns(call);
  };
  code.hidden_edges = [&](auto instructions) { return hidden_edges(code.parts, instructions); };
  std::optional<code::FlowGraph> graph;
  module_->warnings().guard([&] { graph = code::FlowGraph::build(module_->binary(), code); });
  return graph;
}

std::optional<code::Span> FunctionFlow::extent_at(std::uint64_t address) const {
  for (const Symbol& symbol : module_->symbols().at(address)) {
    if (symbol.is_code && address - symbol.address < symbol.size)
      return code::Span{symbol.address, symbol.address + symbol.size};
  }
  const std::optional<dwarf::FrameEntry> entry = module_->call_frames().find(address);
  return entry ? std::optional(code::Span{entry->begin, entry->end}) : std::nullopt;
}

std::string_view FunctionFlow::callee_name(const Instruction& call) const {
  const elf::File& binary = module_->binary();
  std::string_view name;
  if (call.has_target()) {
    name = elf::undefined_symbol_at(binary, call.target());
    if (!name.empty()) return name;
    const Symbols::Matches symbols = module_->symbols().at(call.target());
    if (!symbols.empty() && symbols.front().address == call.target()) name = symbols.front().name;
  } else if (call.source.is_memory() && call.memory[0].is_relative) {
    name = import_at(call.memory[0].displacement);
  }
  return name.substr(0, name.find('@'));
}

std::string_view FunctionFlow::import_at(std::uint64_t address) const {
  const elf::File& binary = module_->binary();
  const bool is_in_table = std::ranges::any_of(binary.sections(), [&](const elf::Section& one) {
    return one.holds(address) && one.name.starts_with(".got");
  });
  if (!is_in_table) return {};
  const auto& slots = slots_.get([&] { return elf::read_import_slots(binary); });
  const auto slot = std::ranges::lower_bound(slots, address, {}, &elf::ImportSlot::address);
  return slot != slots.end() && slot->address == address ? slot->target : ""sv;
}

// Against speculation, the kernel returns and makes indirect jumps through these.
void FunctionFlow::see_through_thunk(Instruction& instruction) const {
  if (instruction.flow == Flow::branch) return;
  const std::string_view name = callee_name(instruction);
  if (!name.starts_with("__x86_") && !name.starts_with("__indirect_thunk")) return;
  if (name == "__x86_return_thunk") {
    instruction.flow = Flow::return_;
    return;
  }
  // The first of them shares its address with the names of the whole array.
  const bool is_first = name.ends_with("thunk_array") || name.ends_with("thunk_start");
  const std::optional number =
      register_number(Architecture::x86_64, is_first ? "rax" : name.substr(name.rfind('_') + 1));
  if (!number) return;
  instruction.flow = instruction.is_call() ? Flow::indirect_call : Flow::indirect_jump;
  instruction.source = {code::Operand::Kind::register_, static_cast<code::Register>(*number), 8};
  instruction.read |= code::only(instruction.source.number);
}

bool FunctionFlow::never_returns(const Instruction& call) const {
  const auto decide = [&] {
    return is_known_not_to_return(callee_name(call)) ||
           (call.has_target() && has_no_way_out(call.target()));
  };
  if (!call.has_target()) return decide();
  const std::uint64_t key = call.target() - module_->binary().entry_point() + (1ULL << 32);
  constexpr std::uint32_t returns = 1;
  constexpr std::uint32_t ends = 2;
  std::uint32_t known = key < SharedCache::key_limit ? endings_.view().find(key) : 0;
  if (known == 0) {
    known = decide() ? ends : returns;
    endings_.view().insert(key, known);
  }
  return known == ends;
}

bool FunctionFlow::has_no_way_out(std::uint64_t entry) const {
  const std::optional<code::Span> extent = extent_at(entry);
  if (!extent || extent->begin != entry) return false;
  const Bytes bytes = module_->binary().contents_at(entry);
  if (bytes.size() < extent->end - entry) return false;
  const code::Decoder& decoder = *code::find_decoder(module_->binary().machine());
  bool runs_off = true;  // as assembly may, into the next function
  for (std::uint64_t at = entry; at < extent->end;) {
    const Instruction one = decoder.decode(bytes.subspan(at - entry), at);
    const bool leaves =
        one.has_target() && !one.is_call() && one.target() - entry >= extent->end - entry;
    if (leaves || !one.is_valid || one.flow == Flow::return_ || one.flow == Flow::indirect_jump)
      return false;
    if (one.operation != code::Operation::nothing) runs_off = one.may_go_on() && !one.is_call();
    at = one.end();
  }
  return !runs_off;
}

std::vector<code::HiddenEdge> FunctionFlow::hidden_edges(
    std::span<const code::Span> parts, std::span<const Instruction> instructions) const {
  std::vector<code::HiddenEdge> edges;
  patches().add_edges(instructions, edges);
  for (const code::Span part : has_handlers_ ? parts : parts.first(0)) {
    const std::optional<dwarf::FrameEntry> entry = module_->call_frames().find(part.begin);
    if (!entry) continue;
    for (const dwarf::LandingPad& pad : dwarf::read_landing_pads(module_->binary(), *entry)) {
      const std::size_t known = edges.size();
      for (auto one = std::ranges::lower_bound(instructions, pad.begin, {}, &Instruction::address);
           one != instructions.end() && one->address < pad.end; ++one) {
        if (one->is_call()) edges.push_back({one->address, pad.address});
      }
      // With -fnon-call-exceptions, an instruction that traps may throw.
      if (edges.size() == known) edges.push_back({pad.begin, pad.address});
    }
  }
  return edges;
}

std::size_t FunctionFlow::memory_use() const {
  std::size_t bytes = sizeof *this + endings_.memory_use();
  const std::scoped_lock lock(recent_mutex_);
  for (const auto& [identity, graph] : recent_) {
    if (graph) bytes += graph->instructions().size_bytes() + graph->blocks().size_bytes();
  }
  return bytes;
}

}  // namespace dverg::module
