#include "symbolize/log_addresses.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/format.h"
#include "code/decoder.h"

namespace dverg::symbolize {
namespace {

constexpr std::uint64_t smallest_page = 4096;

FrameAddress mismatch(const module::Module& module, std::string_view cause) {
  return {.problem = format("{} is another build: {}", module.binary().path(), cause),
          .is_mismatch = true};
}

FrameAddress no_symbol(const module::Module& module) {
  return {.problem = format("{} has no such function", module.binary().path())};
}

std::vector<module::Symbol> functions_named(const module::Module& module, std::string_view name) {
  std::vector<module::Symbol> symbols = module.symbol_search().named(name);
  std::erase_if(symbols, [](const module::Symbol& symbol) { return !symbol.is_code; });
  return symbols;
}

bool is_signal_trampoline(const module::Module& module, std::uint64_t address) {
  const std::optional entry = module.call_frames().find(address);
  return entry && entry->common.is_signal_frame;
}

// Empty if the code cannot be read, as in a debug file.
std::optional<bool> follows_call(const module::Module& module, std::uint64_t address) {
  constexpr std::size_t longest_call = 8;  // but for prefixes, without which it is still one
  const code::Decoder* decoder = code::find_decoder(module.binary().machine());
  if (decoder == nullptr || module.binary().contents_at(address - 1).empty()) return std::nullopt;
  for (std::size_t size = 2; size <= longest_call; ++size) {
    const Bytes bytes = module.binary().contents_at(address - size);
    if (bytes.size() < size) continue;
    const code::Instruction instruction = decoder->decode(bytes.first(size), address - size);
    if (instruction.is_call() && instruction.size == size) return true;
  }
  return false;
}

bool follows_padding(const module::Module& module, std::uint64_t address) {
  return module.symbols().at(address - 1).empty() && !module.symbols().at(address).empty();
}

// The lowest address from `from` on at which a symbol starts.
std::optional<std::uint64_t> next_symbol(const module::Module& module, std::uint64_t from) {
  const std::span all = module.symbols().all();
  const auto next = std::ranges::lower_bound(all, from, {}, &module::Symbol::address);
  if (next == all.end()) return std::nullopt;
  return next->address;
}

// The loader puts a module's code sections one after another, those for its start apart from the
// rest. The last function reaches to the end of the page.
std::uint64_t size_of_last_in_section(const module::Module& module, const elf::Section& home,
                                      std::uint64_t address) {
  std::uint64_t end = 0;
  std::optional<std::uint64_t> start;
  for (const elf::Section& section : module.binary().sections()) {
    if (!section.is_code() || section.name.starts_with(".init") != home.name.starts_with(".init")) {
      continue;
    }
    end = align_up(end, section.alignment);
    const std::optional next = next_symbol(module, section.address);
    if (start && next && section.holds(*next)) return end + (*next - section.address) - *start;
    if (&section == &home) start = end + (address - home.address);
    end += section.size;
  }
  return align_up(end, smallest_page) - start.value_or(0);
}

enum class Fit : std::uint8_t { no, perhaps, yes };

// The kernel knows no sizes: it prints the distance to the next symbol.
Fit fit(const module::Module& module, const module::Symbol& symbol, std::uint64_t size) {
  const std::span sections = module.binary().sections();
  const auto home = std::ranges::find_if(sections, [&](const elf::Section& section) {
    return section.is_code() && section.holds(symbol.address);
  });
  if (home == sections.end()) return Fit::no;
  const std::optional next = next_symbol(module, symbol.address + 1);
  if (next && (home->holds(*next) || !module.binary().is_relocatable())) {
    return *next - symbol.address == size ? Fit::yes : Fit::no;
  }
  if (module.binary().is_relocatable()) {
    if (size_of_last_in_section(module, *home, symbol.address) == size) return Fit::yes;
    // Other machines have larger pages, or add stubs while they load.
    if (module.binary().machine() == EM_X86_64) return Fit::no;
  }
  return size >= symbol.size ? Fit::perhaps : Fit::no;
}

}  // namespace

FrameAddress LogAddresses::find(const LoggedFrame& frame, const module::Module* module) {
  // On arm64 the trampoline is in the vDSO, which has no file.
  const bool is_trampoline = frame.symbol == "__kernel_rt_sigreturn";
  previous_ = std::exchange(current_, is_trampoline ? Kind::signal_trampoline : Kind::unknown);
  FrameAddress found;
  if (module != nullptr) {
    found = frame.reporter == Reporter::glibc       ? in_backtrace(frame, *module)
            : frame.reporter == Reporter::sanitizer ? in_sanitizer_report(frame, *module)
                                                    : in_kernel(frame, *module);
  }
  previous_runtime_address_ = frame.runtime_address;
  ++depth_;
  return found;
}

FrameAddress LogAddresses::in_backtrace(const LoggedFrame& frame, const module::Module& module) {
  std::uint64_t address = frame.offset;
  if (!frame.symbol.empty()) {
    std::vector<module::Symbol> symbols = functions_named(module, frame.symbol);
    if (symbols.empty()) return no_symbol(module);
    // Files are loaded at whole pages. That also tells the versions of a symbol apart.
    std::erase_if(symbols, [&](const module::Symbol& symbol) {
      return (frame.runtime_address - symbol.address - frame.offset) % smallest_page != 0 ||
             (symbol.size != 0 && frame.offset > symbol.size);
    });
    if (symbols.empty()) return mismatch(module, "the function has moved or shrunk");
    address += std::ranges::min(symbols, {}, &module::Symbol::is_local).address;
  }
  if (!module.code().holds(address) && !module.code().holds(address - 1)) {
    return mismatch(module, "it has no code there");
  }
  if (is_signal_trampoline(module, address)) {
    current_ = Kind::signal_trampoline;
    return {.candidates = {address}};
  }
  const bool is_interrupted = previous_ == Kind::signal_trampoline;
  const bool is_return_address =
      !is_interrupted && follows_call(module, address).value_or(!follows_padding(module, address));
  // Signal handlers often leave out the trampoline, or put the faulting address in its place.
  const bool may_be_interrupted = is_interrupted || previous_ == Kind::unknown || depth_ < 2 ||
                                  frame.runtime_address == previous_runtime_address_;
  current_ = Kind::ordinary;
  if (!is_return_address && !may_be_interrupted) return mismatch(module, "it has no call there");
  return {.candidates = {address - (is_return_address ? 1 : 0)}};
}

FrameAddress LogAddresses::in_sanitizer_report(const LoggedFrame& frame,
                                               const module::Module& module) {
  // They step back even from the trampoline and the instruction that a signal interrupted.
  const std::uint16_t machine = module.binary().machine();
  const std::uint64_t step = machine == EM_X86_64 || machine == EM_386 ? 1 : 4;
  const bool is_trampoline = is_signal_trampoline(module, frame.offset);
  const bool is_exact = is_trampoline || (depth_ != 0 && previous_ == Kind::signal_trampoline);
  current_ = is_trampoline ? Kind::signal_trampoline : Kind::ordinary;
  const std::uint64_t address = frame.offset + (is_exact ? step : 0);
  if (module.code().holds(address)) return {.candidates = {address}};
  if (frame.build_id.empty()) return mismatch(module, "it has no code there");
  return {.problem = "the address is not in code"};
}

FrameAddress LogAddresses::in_kernel(const LoggedFrame& frame, const module::Module& module) {
  if (frame.is_program_counter) {
    kernel_counter_symbol_ = frame.symbol;
    kernel_counter_offset_ = frame.offset;
  }
  // A trace may start by repeating the program counter. A function's start is a pointer to it.
  const bool is_exact = frame.offset == 0 || (frame.symbol == kernel_counter_symbol_ &&
                                              frame.offset == kernel_counter_offset_);
  const std::uint64_t offset = frame.offset - (is_exact ? 0 : 1);
  if (frame.is_in_trace) kernel_counter_symbol_.clear();

  std::vector<module::Symbol> symbols = functions_named(module, frame.symbol);
  if (symbols.empty()) return no_symbol(module);
  const auto fit_of = [&](const module::Symbol& each) {
    return fit(module, each, frame.function_size);
  };
  const Fit best = fit_of(std::ranges::max(symbols, {}, fit_of));
  if (best == Fit::no) return mismatch(module, "the function's size differs");

  FrameAddress found{.has_logged_size = best == Fit::yes};
  for (const module::Symbol& symbol : symbols) {
    if (fit_of(symbol) != best) continue;
    const std::uint64_t address = symbol.address + frame.offset;
    const bool is_inside = symbol.size == 0 || offset < symbol.size;
    // A pointer to the next function, left on the stack, is printed as if it were a return address.
    if (next_symbol(module, symbol.address + 1) == address &&
        !(is_inside && follows_call(module, address).value_or(true))) {
      found.candidates.push_back(address);
    } else if (is_inside) {
      found.candidates.push_back(symbol.address + offset);
    }
  }
  if (found.candidates.empty()) found.problem = "the address is past the function's code";
  return found;
}

}  // namespace dverg::symbolize
