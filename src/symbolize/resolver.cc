#include "symbolize/resolver.h"

#include <algorithm>
#include <ranges>

#include "dwarf/declarations.h"
#include "dwarf/languages.h"
#include "module/address_index.h"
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
    match.sequence = sequences.size() == 1 ? sequences.front() : choose_sequence(sequences, match);
    match.row = lines.row_at(match.sequence, address);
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

// What `Names::of_entry` gives for the entry that the subject was read from.
Frame frame_of(const module::index_format::Subject& subject, const module::Names& names,
               NameStyle style) {
  Frame frame;
  frame.function = style == NameStyle::qualified ? subject.scoped : subject.bare;
  if (!subject.linkage.empty()) frame.function = names.of_symbol(subject.linkage, style);
  frame.declaration_file = subject.declared.file;
  frame.declaration_line = subject.declared.line;
  return frame;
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

Match find_match(const module::DebugData& debug, std::uint64_t address, bool lines) {
  for (const dwarf::UnitMap::Source source : dwarf::UnitMap::sources) {
    const dwarf::UnitMap::Table& table = debug.unit_map().table(source);
    const Match match =
        find_match(table, table.first_at(address), address, debug.warnings(), lines);
    if (match) return match;
  }
  return {};
}

bool may_have_match(const module::Module& module, std::uint64_t address) {
  const module::DebugData* debug = module.debug();
  // No unit describes the linker's stubs, and finding that out would open them all.
  return debug != nullptr && debug->code().holds(address) &&
         !module.symbols().is_among_stubs(address);
}

Match find_match(const module::Module& module, std::uint64_t address, bool lines) {
  return may_have_match(module, address) ? find_match(*module.debug(), address, lines) : Match{};
}

void read_call_place(const dwarf::Entry& call, Frame& place) {
  const auto [file, line, column, discriminator] =
      call.values<At::call_file, At::call_line, At::call_column, At::GNU_discriminator>();
  place.line = static_cast<std::uint32_t>(line.number);
  place.column = static_cast<std::uint32_t>(column.number);
  place.discriminator = static_cast<std::uint32_t>(discriminator.number);
  place.file = dwarf::source_path(call.unit(), file);
}

std::optional<SourceLine> variable_line(const module::DebugData& debug, std::uint64_t address) {
  const std::optional<dwarf::Entry> variable = debug.variables().starting_at(address);
  return variable ? dwarf::declaration_line(*variable) : std::nullopt;
}

std::optional<SourceLine> find_variable_line(const module::Module& module, std::uint64_t address) {
  std::optional<SourceLine> line;
  const module::AddressIndex* index = module.address_index();
  if (index != nullptr && index->attempt([&] { return index->find_variable(address, line); }))
    return line;
  if (const module::DebugData* debug = module.debug())
    debug->warnings().guard([&] { line = variable_line(*debug, address); });
  return line;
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
  HashMap<std::string_view, bool> seen{{name, true}};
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

template <typename Read>
void Resolver::learn_function(const void* identity, std::uint64_t entry_address, const Read& read) {
  if (function_.identity == identity) return;
  std::optional<module::Symbols::Matches> found;
  const auto symbols = [&]() -> const module::Symbols::Matches& {
    if (!found) found = module_->symbols().at(entry_address);
    return *found;
  };
  Frame frame;
  read(frame, [&](std::string_view bare) { return linkage_from_symbols(symbols(), bare); });
  if (frame.function.empty() && !symbols().empty()) {
    frame.function = module_->names().of_symbol(symbols().front().name, options_.names);
  }
  function_ = {identity, entry_address, frame, {}};
  if (options_.aliases) function_.aliases = aliases(symbols(), frame.function);
}

void Resolver::describe_function(const Match& match) {
  const auto read = [&](Frame& frame, const auto& linkage_of) {
    const dwarf::Entry entry = match.unit->entry_at(match.function->offset);
    add_declaration(entry, frame);
    if (options_.names == NameStyle::bare) {
      frame.function = dwarf::bare_name(entry);
      return;
    }
    dwarf::Names names = dwarf::read_names(entry);
    if (names.linkage.empty() && dwarf::is_cpp(match.unit->language().value_or(Language::none))) {
      names.linkage = linkage_of(names.bare);
    }
    frame.function = module_->names().of_entry(names, options_.names);
  };
  learn_function(match.function, match.function->entry_address, [&](Frame& frame, auto linkage_of) {
    module_->warnings().guard([&] { read(frame, linkage_of); });
  });
}

Frame Resolver::describe_call(const dwarf::Entry& call) const {
  Frame frame;
  if (options_.lines) module_->warnings().guard([&] { read_call_place(call, frame); });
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
    if (known->identity != call) *known = {call, describe_call(match.unit->entry_at(call->offset))};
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

Location Resolver::resolve(std::uint64_t address) {
  Location location;
  const module::AddressIndex* index = module_->address_index();
  if (index != nullptr && describe(address, *index, location)) return location;
  return describe(address, find_match(*module_, address, options_.lines));
}

Location Resolver::describe(std::uint64_t address, const Match& match) {
  if (match.function != nullptr) describe_function(match);
  std::optional<Frame> row;
  if (match.row) row.emplace();
  if (match.row && options_.lines) {
    module_->warnings().guard(
        [&] { row->file = match.unit->line_program()->path(match.row->file); });
    row->line = match.row->line;
    row->column = match.row->column;
    row->discriminator = match.row->discriminator;
  }
  find_calls(match, address);
  return assemble(address, match.function != nullptr, row);
}

bool Resolver::describe(std::uint64_t address, const module::AddressIndex& index,
                        Location& location) {
  using Index = module::AddressIndex;
  const auto placed = [&](Frame frame, const Index::Place& place) {
    if (!options_.lines) return frame;
    frame.file = index.file(place);
    frame.line = place.line;
    frame.column = place.column;
    frame.discriminator = place.discriminator;
    return frame;
  };
  const auto read_function = [&](const Index::Scope& scope) {
    learn_function(scope.identity, scope.entry_address, [&](Frame& frame, auto linkage_of) {
      module::index_format::Subject subject = index.subject(scope, options_);
      if (subject.linkage.empty() && subject.is_cpp && options_.names != NameStyle::bare)
        subject.linkage = linkage_of(subject.bare);
      frame = frame_of(subject, module_->names(), options_.names);
    });
  };

  Index::Answer answer;
  std::optional<Frame> row;
  const bool is_known = index.attempt([&] {
    if (may_have_match(*module_, address) && !index.find(address, answer)) return false;
    if (answer.row) row = placed({}, *answer.row);
    const std::span scopes(answer.scopes);
    if (!scopes.empty()) read_function(scopes.back());
    calls_.resize(options_.inlines && !scopes.empty() ? scopes.size() - 1 : 0);
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      const Index::Scope& call = scopes[calls_.size() - 1 - i];
      if (calls_[i].identity == call.identity) continue;
      const Frame named = frame_of(index.subject(call, options_), module_->names(), options_.names);
      calls_[i] = {call.identity, placed(named, call.call)};
    }
    return true;
  });
  if (is_known) location = assemble(address, !answer.scopes.empty(), row);
  return is_known;
}

Location Resolver::assemble(std::uint64_t address, bool has_function,
                            const std::optional<Frame>& row) {
  Location location;
  Frame outermost;
  if (has_function) {
    outermost = function_.frame;
    location.aliases = function_.aliases;
    if (options_.declarations) location.function_address = function_.entry_address;
  } else {
    const module::Symbols::Matches symbols = module_->symbols().at(address);
    if (!symbols.empty()) {
      location.symbol = to_match(*module_, symbols.front(), options_.names);
      const std::pair group(location.symbol.address, symbols.size());
      if (std::exchange(symbol_group_, group) != group)
        symbol_aliases_ = aliases(symbols, location.symbol.name);
      location.aliases = symbol_aliases_;
    }
    const bool is_code = !symbols.empty() && symbols.front().is_code;
    if (!is_code && !row) return location;
    outermost.function = location.symbol.name;
    if (options_.declarations) location.function_address = location.symbol.address;
  }

  // A frame's place is where it calls the one before it. Only the innermost's is in the line table.
  Frame place = row.value_or(Frame{});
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
