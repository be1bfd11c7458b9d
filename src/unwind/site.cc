#include "unwind/site.h"

#include <algorithm>
#include <string_view>

namespace dverg::unwind {
namespace {

using Kind = Site::Kind;

std::string_view name_at(const module::Module& module, std::uint64_t address) {
  const std::optional symbol = symbol_at(module, address);
  return symbol ? symbol->name : "";
}

// Go's compiler never uses .eh_frame, and the C code of cgo does.
bool is_go(const module::Module& module, const std::optional<dwarf::FrameEntry>& entry) {
  return (!entry || entry->section->region().name().section != ".eh_frame") &&
         module.binary().find_section(".go.buildinfo") != nullptr;
}

// Empty unless the function belongs to Go's runtime.
std::string_view go_runtime_name(const Site& site) {
  constexpr std::string_view prefix = "runtime.";
  if (!site.is_go) return {};
  const std::string_view name = name_at(*site.module, site.address);
  if (!name.starts_with(prefix)) return {};
  return name.substr(0, name.find(".abi")).substr(prefix.size());
}

// Go's unwind info goes on past the start of a goroutine, and past the functions that change
// stacks.
std::optional<Kind> go_runtime_kind(std::string_view name) {
  constexpr std::string_view roots[] = {"goexit", "mstart", "rt0_go"};
  constexpr std::string_view switchers[] = {
      "asmcgocall", "cgocallback", "clone",       "gogo",     "mcall",
      "morestack",  "nanotime1",   "systemstack", "walltime",
  };
  if (std::ranges::count(roots, name) != 0) return Kind::root;
  if (std::ranges::count(switchers, name) != 0) return Kind::switched;
  return std::nullopt;
}

// The dynamic linker's first instructions have no unwind info.
bool is_entry_code(const module::Module& module, std::uint64_t address) {
  constexpr std::uint64_t longest = 96;
  const std::uint64_t entry = module.binary().entry_point();
  if (entry == 0 || address - entry >= longest || module.call_frames().find(entry)) return false;
  // Old linkers gave libraries an entry point too, in their C runtime's code, which comes with
  // .init.
  const std::string_view name = name_at(module, address);
  if (name.empty()) return module.binary().find_section(".init") == nullptr;
  return name.find("_start") != std::string_view::npos;
}

// glibc's assembly says what is special about a function only after its landing pad.
std::uint64_t row_address(const WalkContext& walk, const Site& site) {
  if (site.address != site.entry.begin) return site.address;
  const std::uint64_t next =
      site.address + walk.convention.landing_pad(site.module->binary().loaded_bytes(site.address));
  return next < site.entry.end ? next : site.address;
}

// A function may run through alignment into the next, as glibc's __memcpy_chk does.
std::uint64_t past_padding(const WalkContext& walk, const Site& site) {
  constexpr std::uint64_t longest = 64;
  for (std::uint64_t next = site.address; next - site.address < longest;) {
    const std::size_t size = walk.convention.padding(site.module->binary().loaded_bytes(next));
    if (size == 0) break;
    next += size;
    if (site.module->call_frames().find(next)) return next;
  }
  return site.address;
}

Kind describe(const WalkContext& walk, Site& site, dwarf::FrameProgram& program) {
  const std::optional<dwarf::FrameEntry> entry = site.module->call_frames().find(site.address);
  site.is_go = is_go(*site.module, entry);
  const std::string_view go_name = go_runtime_name(site);
  if (const std::optional<Kind> kind = go_runtime_kind(go_name)) return *kind;
  if (!entry) return is_entry_code(*site.module, site.address) ? Kind::root : Kind::undescribed;
  site.entry = *entry;
  site.is_injected = go_name == "sigpanic" || go_name == "asyncPreempt";
  // There the handler has also pushed the link register, which no row says.
  if (site.is_injected && walk.convention.link_register) return Kind::dead_end;
  const std::uint64_t address = row_address(walk, site);
  if (!site.module->warnings().guard([&] { site.row = &program.row_at(*entry, address); })) {
    return Kind::dead_end;
  }
  const RegisterRule* rule = site.row->rule(entry->common.return_address_register);
  if (rule != nullptr && rule->kind == RegisterRule::Kind::undefined) return Kind::root;
  return site.is_planted ? Kind::dead_end : Kind::described;
}

// makecontext makes a function return to the start of another.
bool is_planted(const WalkContext& walk, const StackFrame& frame, const Site& site) {
  if (!frame.is_return_address || walk.call_before(frame.address)) return false;
  const std::optional<dwarf::FrameEntry> next = site.module->call_frames().find(site.address + 1);
  return next && next->begin == site.address + 1;
}

}  // namespace

std::optional<module::Symbol> symbol_at(const module::Module& module, std::uint64_t address) {
  module.symbols().all();  // until the index is built, each look-up allocates
  const module::Symbols::Matches symbols = module.symbols().at(address);
  return symbols.empty() ? std::nullopt : std::optional(symbols.front());
}

Site examine(const WalkContext& walk, const StackFrame& frame, dwarf::FrameProgram& program) {
  if (frame.mapping == StackFrame::unmapped) return {};
  // The bytes come first: musl and AArch64 have no unwind info here, and Go's is wrong.
  if (const arch::SignalReturn* found = walk.signal_return_at(frame.address)) {
    return {
        .kind = Kind::signal_return, .is_planted = true, .context_offset = found->context_offset};
  }
  const module::Mapping& mapping = walk.space.mappings()[frame.mapping];
  const module::Image& image = *mapping.image;
  if (image.module() == nullptr) {
    return {.kind =
                image.kind() == module::Image::Kind::anonymous ? Kind::undescribed : Kind::missing};
  }
  const std::optional address = image.code_address(mapping.offset_of(frame.instruction()));
  // What is learned here is kept for all threads, so this one must be of the module's machine.
  const bool is_foreign =
      arch::find_convention(image.module()->binary().machine()) != &walk.convention;
  if (!address || is_foreign) return {.kind = Kind::dead_end};

  Site site{.module = image.module(), .address = *address};
  site.is_planted = is_planted(walk, frame, site);
  if (site.is_planted) ++site.address;
  if (!frame.is_return_address && !site.module->call_frames().find(site.address)) {
    site.address = past_padding(walk, site);
  }
  site.kind = describe(walk, site, program);
  if (site.is_planted && name_at(*site.module, site.address) == "__start_context") {
    site.kind = Kind::root;
  }
  return site;
}

}  // namespace dverg::unwind
