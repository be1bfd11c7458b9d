#include "symbolize/resolver.h"

#include <algorithm>
#include <ranges>

#include "dwarf/declarations.h"
#include "dwarf/languages.h"
#include "module/demangle.h"

namespace dverg::symbolize {
namespace {

using dwarf::LineIndex;

// Of the sequences of folded functions, a function's own starts in its file, nearest after its
// declaration.
LineIndex::Sequence choose_sequence(std::span<const LineIndex::Sequence> sequences,
                                    const Match& match) {
  std::optional<SourceLine> declared;
  if (match.function != nullptr) {
    declared = dwarf::declaration_line(match.unit->entry_at(match.function->offset));
  }
  return std::ranges::min(sequences, {}, [&](LineIndex::Sequence sequence) {
    const LineIndex::Checkpoint& first = sequence.front();
    return std::tuple(declared && match.unit->line_program()->path(first.file) != declared->file,
                      declared ? first.line - declared->line : 0, first.program_offset);
  });
}

Match match_in(const dwarf::Unit& unit, std::uint64_t address, bool with_row) {
  Warnings& warnings = unit.context().warnings();
  Match match{.unit = &unit};
  warnings.guard([&] {
    match.unit = &unit.full();
    match.function = match.unit->function_index().find(address);
  });
  if (!with_row && match.function != nullptr) return match;
  warnings.guard([&] {
    const LineIndex& lines = unit.line_index();
    absl::InlinedVector<LineIndex::Sequence, 2> sequences;
    lines.for_each_sequence_holding(address, [&](auto sequence) { sequences.push_back(sequence); });
    if (sequences.empty()) return;
    match.row = lines.row_at(
        sequences.size() == 1 ? sequences.front() : choose_sequence(sequences, match), address);
  });
  return match;
}

// Compilers give no linkage name to functions that are local to their unit, but the symbol has it.
std::string_view linkage_from_symbols(const module::Symbols::Matches& symbols,
                                      std::string_view bare) {
  const std::string_view identifier = bare.substr(0, bare.find('<'));
  for (const module::Symbol& symbol : symbols) {
    const std::string_view name = symbol.name;
    // With folded functions, the first symbol need not be this function's.
    if (module::is_mangled(name) &&
        (symbols.size() == 1 || name.find(identifier) != std::string_view::npos)) {
      return name.substr(0, name.find('.'));
    }
  }
  return {};
}

}  // namespace

Match find_match(const dwarf::UnitMap::Table& table, std::uint32_t first, std::uint64_t address,
                 Warnings& warnings, bool lines) {
  Match best;
  const auto has_function = [&](std::uint32_t number) {
    warnings.guard([&] {
      const Match match = match_in(table.unit(number), address, lines);
      if (match.function != nullptr || !best) best = match;
    });
    return best.function != nullptr;
  };
  if (first == dwarf::UnitMap::Table::none || has_function(first)) return best;
  for (const std::uint32_t number : table.all_at(address)) {
    if (number != first && has_function(number)) break;
  }
  return best;
}

Match find_match(const module::Module& module, std::uint64_t address, bool lines) {
  const module::DebugData* debug = module.debug();
  if (debug == nullptr || !debug->code().holds(address)) return {};
  // No unit describes the linker's stubs, and finding that out would open them all.
  if (module.symbols().is_among_stubs(address)) return {};
  for (const dwarf::UnitMap::Source source : dwarf::UnitMap::sources) {
    const dwarf::UnitMap::Table& table = debug->unit_map().table(source);
    const Match match =
        find_match(table, table.first_at(address), address, module.warnings(), lines);
    if (match) return match;
  }
  return {};
}

SymbolMatch to_match(const module::Module& module, const module::Symbol& symbol, NameStyle style) {
  return {module.names().of_symbol(symbol.name, style), symbol.address, symbol.size};
}

void Resolver::add_declaration(const dwarf::Entry& entry, Frame& frame) const {
  if (!options_.declarations || !options_.lines) return;
  if (const std::optional<SourceLine> declared = dwarf::declaration_line(entry)) {
    frame.declaration_file = declared->file;
    frame.declaration_line = declared->line;
  }
}

std::span<const std::string_view> Resolver::aliases(const module::Symbols::Matches& symbols,
                                                    std::string_view name) const {
  if (!options_.aliases || symbols.size() < 2) return {};
  absl::InlinedVector<std::string_view, 8> others;
  absl::flat_hash_map<std::string_view, bool> seen{{name, true}};
  for (const module::Symbol& symbol : symbols) {
    // A suffix marks a version, a clone or a local alias of the same function.
    std::string_view other = symbol.name;
    other = other.substr(0, other.find('@'));
    if (other.ends_with(".localalias") || other.ends_with(".cold")) continue;
    other = module_->names().of_symbol(other, options_.names);
    if (seen.emplace(other, true).second) others.push_back(other);
  }
  return storage_->copy(others);
}

const Resolver::KnownFunction& Resolver::describe_function(const Match& match) {
  if (function_.function == match.function) return function_;
  function_ = {};
  function_.function = match.function;
  Frame& frame = function_.frame;
  std::optional<module::Symbols::Matches> found;
  const auto symbols = [&]() -> const module::Symbols::Matches& {
    if (!found) found = module_->symbols().at(match.function->entry_address);
    return *found;
  };

  module_->warnings().guard([&] {
    const dwarf::Entry entry = match.unit->entry_at(match.function->offset);
    add_declaration(entry, frame);
    if (options_.names == NameStyle::bare) {
      frame.function = dwarf::bare_name(entry);
      return;
    }
    dwarf::Names names = dwarf::read_names(entry);
    if (names.linkage.empty() && dwarf::is_cpp(match.unit->language().value_or(Language::none))) {
      names.linkage = linkage_from_symbols(symbols(), names.bare);
    }
    frame.function = module_->names().of_entry(names, options_.names);
  });
  if (frame.function.empty() && !symbols().empty()) {
    frame.function = module_->names().of_symbol(symbols().front().name, options_.names);
  }
  if (options_.aliases) function_.aliases = aliases(symbols(), frame.function);
  return function_;
}

Frame Resolver::describe_call(const dwarf::Entry& call) const {
  Frame frame;
  module_->warnings().guard([&] {
    if (!options_.lines) return;
    const auto [file, line, column, discriminator] =
        call.values<At::call_file, At::call_line, At::call_column, At::GNU_discriminator>();
    frame.line = static_cast<std::uint32_t>(line.number);
    frame.column = static_cast<std::uint32_t>(column.number);
    frame.discriminator = static_cast<std::uint32_t>(discriminator.number);
    frame.file = dwarf::source_path(call.unit(), file);
  });
  // Damage to the line table or to the origin must not cost what the other says.
  module_->warnings().guard([&] {
    frame.function = module_->names().of_entry(call, options_.names);
    add_declaration(call, frame);
  });
  return frame;
}

void Resolver::find_calls(const Match& match, std::uint64_t address) {
  absl::InlinedVector<const dwarf::InlineIndex::Call*, 32> chain;
  if (options_.inlines && match.function != nullptr) {
    module_->warnings().guard([&] {
      const dwarf::InlineIndex& index = match.unit->function_index().inlines(*match.function);
      for (const auto* call = index.innermost(address); call != nullptr;
           call = index.caller(*call)) {
        chain.push_back(call);
      }
    });
  }
  calls_.resize(chain.size());
  auto* known = calls_.begin();
  for (const dwarf::InlineIndex::Call* call : std::views::reverse(chain)) {
    if (known->call != call) *known = {call, describe_call(match.unit->entry_at(call->offset))};
    ++known;
  }
}

// Taking each answer's frames from the arena would cost a lock each time.
std::span<Frame> Resolver::take_frames(std::size_t count) {
  constexpr std::size_t most_spare = 64;
  if (spare_frames_.size() < count) {
    spare_frames_ = storage_->make_array<Frame>(count + std::min(frames_taken_, most_spare));
  }
  frames_taken_ += count;
  const std::span frames = spare_frames_.first(count);
  spare_frames_ = spare_frames_.subspan(count);
  return frames;
}

Location Resolver::describe(std::uint64_t address, const Match& match) {
  Location location;
  Frame outermost;
  if (match.function != nullptr) {
    const KnownFunction& function = describe_function(match);
    outermost = function.frame;
    location.aliases = function.aliases;
    if (options_.declarations) location.function_address = match.function->entry_address;
  } else {
    const module::Symbols::Matches symbols = module_->symbols().at(address);
    if (!symbols.empty()) {
      location.symbol = to_match(*module_, symbols.front(), options_.names);
      location.aliases = aliases(symbols, location.symbol.name);
    }
    const bool is_code = !symbols.empty() && symbols.front().is_code;
    if (!is_code && !match.row) return location;
    outermost.function = location.symbol.name;
    if (options_.declarations) location.function_address = location.symbol.address;
  }

  // A frame's place is where it calls the one before it. Only the innermost's is in the line table.
  Frame place;
  if (match.row && options_.lines) {
    module_->warnings().guard(
        [&] { place.file = match.unit->line_program()->path(match.row->file); });
    place.line = match.row->line;
    place.column = match.row->column;
    place.discriminator = match.row->discriminator;
  }
  find_calls(match, address);
  const std::span frames = take_frames(calls_.size() + 1);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const bool inlined = i < calls_.size();
    const Frame& named = inlined ? calls_[calls_.size() - 1 - i].callee : outermost;
    frames[i] = {named.function, place.file,          named.declaration_file, place.line,
                 place.column,   place.discriminator, named.declaration_line, inlined};
    place = named;
  }
  location.frames = frames;
  return location;
}

}  // namespace dverg::symbolize
