// The answer to an address changes only where some range or row starts or ends. So the builder
// cuts the code at the bounds of units, functions and line sequences, and asks for the match of
// each piece as a look-up would. It then cuts the piece at its rows and inlined calls.
#include "symbolize/index_builder.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "base/parallel.h"
#include "base/radix_sort.h"
#include "dwarf/declarations.h"
#include "dwarf/languages.h"
#include "dwarf/read_ahead.h"
#include "dwarf/unit_claims.h"
#include "symbolize/resolver.h"

namespace dverg::symbolize {
namespace {

namespace index_format = module::index_format;
using module::ChunkWriter;
using Bounds = std::vector<std::uint64_t>;

constexpr std::size_t pieces_per_chunk = 256;
constexpr std::uint64_t last_address = ~std::uint64_t{0};

void add_bounds(const auto& ranges, Bounds& bounds) {
  for (const auto& range : ranges) bounds.insert(bounds.end(), {range.begin, range.end});
}

void sort_bounds(Bounds& bounds) {
  radix_sort(std::span(bounds), std::identity());
  bounds.erase(std::ranges::unique(bounds).begin(), bounds.end());
}

void add_unit_bounds(const dwarf::Unit& unit, Bounds& bounds) {
  Warnings& warnings = unit.context().warnings();
  warnings.guard([&] {
    const dwarf::Unit& full = unit.full();
    std::vector<dwarf::Range> ranges;
    for (const auto& function : full.function_index().functions()) {
      dwarf::append_code_ranges(full.entry_at(function.offset), ranges);
    }
    add_bounds(ranges, bounds);
  });
  warnings.guard([&] { add_bounds(unit.line_index().ranges().ranges(), bounds); });
}

Bounds bounds_of_pieces(const module::DebugData& debug) {
  const dwarf::File& file = debug.file();
  const dwarf::ReadAhead read_ahead(file, last_address);
  std::vector<Bounds> by_worker(thread_count(debug.threads()));
  HashMap<std::uint64_t, bool> seen;
  for (const dwarf::UnitMap::Source source : dwarf::UnitMap::sources) {
    std::vector<std::uint64_t> units;
    for (const dwarf::Claim& claim : dwarf::read_claims(file, source)) {
      add_bounds(claim.ranges, by_worker.front());
      if (!claim.ranges.empty() && seen.emplace(claim.unit_offset, true).second)
        units.push_back(claim.unit_offset);
    }
    parallel_for(units.size(), debug.threads(), [&](std::size_t task, unsigned worker) {
      debug.warnings().guard(
          [&] { add_unit_bounds(file.unit_starting_at(units[task]).open(), by_worker[worker]); });
    });
    debug.unit_map().table(source);
  }
  Bounds all;
  for (const Bounds& some : by_worker) all.insert(all.end(), some.begin(), some.end());
  sort_bounds(all);
  return all;
}

class ChunkBuilder {
 public:
  ChunkBuilder(const module::Module& module, ChunkWriter& chunk)
      : module_(&module), chunk_(&chunk) {}

  void add_piece(std::uint64_t begin, std::uint64_t end) {
    const Match match = find_match(*module_->debug(), begin, true);
    try {
      read_piece(match, begin, end);
    } catch (const Error& error) {
      // What such damage costs depends on the options, so look-ups must meet it themselves.
      module_->warnings().add(error);
      rows_.assign(1, {begin, {.scope = index_format::ask_dwarf}});
    }
    for (const auto& [address, row] : rows_) chunk_->add_row(address, row);
  }

 private:
  using Call = dwarf::InlineIndex::Call;
  struct Function {
    const dwarf::Unit* unit;
    const dwarf::InlineIndex* inlines;
    std::uint64_t scope;
    Bounds call_bounds{};
    std::vector<std::uint64_t> call_scopes{};  // 0 until a row needs it
  };

  void read_piece(const Match& match, std::uint64_t begin, std::uint64_t end) {
    read_lines(match, begin, end);
    Function* function = match.function != nullptr ? &function_of(match) : nullptr;
    std::span<const std::uint64_t> calls;
    if (function != nullptr) {
      calls = function->call_bounds;
      calls = calls.subspan(count_at_most(calls, begin, std::identity()));
    }
    std::span<const LineRow> lines = lines_;
    ChunkWriter::Row row;
    std::uint32_t file = 0;
    if (function != nullptr) row.scope = scope_at(*function, begin);
    rows_.clear();
    for (std::uint64_t address = begin; address < end;) {
      if (!lines.empty() && lines.front().address <= address) {
        const LineRow& line = lines.front();
        if (row.file == 0 || line.file != file)
          row.file = 1 + chunk_->add_file(match.unit->line_program()->path(line.file));
        file = line.file;
        row = {row.scope, row.file, line.line, line.column, line.discriminator};
        lines = lines.subspan(1);
      }
      if (!calls.empty() && calls.front() == address) {
        row.scope = scope_at(*function, address);
        calls = calls.subspan(1);
      }
      rows_.emplace_back(address, row);
      address = std::min(lines.empty() ? end : lines.front().address,
                         calls.empty() ? end : calls.front());
    }
  }

  // The row that holds `begin`, and the last of each later address.
  void read_lines(const Match& match, std::uint64_t begin, std::uint64_t end) {
    lines_.clear();
    if (!match.row) return;
    lines_.push_back(*match.row);
    const dwarf::LineProgram& program = *match.unit->line_program();
    const auto& from =
        match.sequence[count_at_most(match.sequence, begin,
                                     [](const auto& point) { return point.address; }) -
                       1];
    const LineRow first{from.address, from.file, from.line, from.column};
    // The piece lies inside the sequence, so a row at or after its end is sure to come.
    program.run(program.resume(first, from.program_offset), [&](const LineRow& row, auto&) {
      if (row.address >= end) return false;
      if (row.address <= begin) return true;
      if (row.address == lines_.back().address) lines_.pop_back();
      lines_.push_back(row);
      return true;
    });
  }

  Function& function_of(const Match& match) {
    if (const auto known = functions_.find(match.function); known != functions_.end())
      return known->second;
    const dwarf::Unit& unit = *match.unit;
    index_format::Subject subject = read_subject(unit.entry_at(match.function->offset));
    subject.is_cpp = dwarf::is_cpp(unit.language().value_or(Language::none));
    Function function{
        &unit, &unit.function_index().inlines(*match.function),
        chunk_->add_function(chunk_->add_subject(subject), match.function->entry_address)};

    ranges_.clear();
    for (const Call& call : function.inlines->calls()) {
      dwarf::append_code_ranges(unit.entry_at(call.offset), ranges_);
    }
    // The inline index cuts a range off at 4 GiB.
    for (dwarf::Range& range : ranges_) {
      range.end = range.begin + std::min<std::uint64_t>(range.end - range.begin, 0xffff'ffff);
    }
    add_bounds(ranges_, function.call_bounds);
    sort_bounds(function.call_bounds);
    function.call_scopes.resize(function.inlines->calls().size());
    return functions_.emplace(match.function, std::move(function)).first->second;
  }

  std::uint64_t scope_at(Function& function, std::uint64_t address) {
    const auto scope_of = [&](const Call* call) -> std::uint64_t& {
      return call == nullptr ? function.scope
                             : function.call_scopes[call - function.inlines->calls().data()];
    };
    absl::InlinedVector<const Call*, 32> unwritten;
    const Call* call = function.inlines->innermost(address);
    for (; scope_of(call) == 0; call = function.inlines->caller(*call)) unwritten.push_back(call);
    std::uint64_t scope = scope_of(call);
    for (const Call* callee : std::views::reverse(unwritten)) {
      const dwarf::Entry entry = function.unit->entry_at(callee->offset);
      Frame place;
      read_call_place(entry, place);
      scope = scope_of(callee) = chunk_->add_call(scope, callee_of(entry), place);
    }
    return scope;
  }

  // A call that says nothing of its callee but the origin shares all with the other such calls.
  std::uint32_t callee_of(const dwarf::Entry& call) {
    const bool says_more = std::ranges::any_of(call.abbreviation().attributes(), [](auto& spec) {
      return spec.name == At::name || spec.name == At::linkage_name ||
             spec.name == At::MIPS_linkage_name || spec.name == At::decl_file ||
             spec.name == At::decl_line || spec.name == At::specification ||
             spec.name == At::signature;
    });
    const dwarf::Value link = call.value(At::abstract_origin);
    const std::optional origin = link && !says_more ? call.unit().reference(link) : std::nullopt;
    if (!origin) return chunk_->add_subject(read_subject(call));
    if (const auto known = callees_.find(origin->identity()); known != callees_.end())
      return known->second;
    const std::uint32_t subject = chunk_->add_subject(read_subject(call));
    return callees_[origin->identity()] = subject;
  }

  index_format::Subject read_subject(const dwarf::Entry& entry) const {
    const dwarf::Names names = dwarf::read_names(entry);
    index_format::Subject subject{
        .linkage = names.linkage,
        .bare = dwarf::bare_name(entry),
        .declared = dwarf::declaration_line(entry).value_or(SourceLine{})};
    if (!names.linkage.empty()) return subject;
    if (names.bare != subject.bare) entry.fail(ErrorCode::malformed, "the entry has two names");
    subject.scoped = module_->names().of_entry(names, NameStyle::qualified);
    return subject;
  }

  const module::Module* module_;
  ChunkWriter* chunk_;
  HashMap<const dwarf::FunctionIndex::Function*, Function> functions_;
  HashMap<const void*, std::uint32_t> callees_;
  // Of the current piece.
  std::vector<dwarf::Range> ranges_;
  std::vector<LineRow> lines_;
  std::vector<std::pair<std::uint64_t, ChunkWriter::Row>> rows_;
};

void add_variables(const module::DebugData& debug, module::IndexWriter& writer) {
  Bounds addresses;
  for (auto found = debug.variables().last_starting_by(last_address); !found.empty();) {
    addresses.push_back(found.front().address);
    if (addresses.back() == 0) break;
    found = debug.variables().last_starting_by(addresses.back() - 1);
  }
  for (const std::uint64_t address : std::views::reverse(addresses)) {
    std::optional<SourceLine> line;
    const bool is_sound = debug.warnings().guard([&] { line = variable_line(debug, address); });
    if (line || !is_sound) writer.add_variable(address, line);
  }
}

}  // namespace

void build_index(const module::Module& module, module::IndexWriter& writer) {
  const module::DebugData& debug = *module.debug();
  const Bounds bounds = bounds_of_pieces(debug);
  std::vector<ChunkWriter> chunks((bounds.size() + pieces_per_chunk - 1) / pieces_per_chunk);
  parallel_for(chunks.size(), debug.threads(), [&](std::size_t task, unsigned) {
    ChunkBuilder builder(module, chunks[task]);
    const std::size_t end = std::min(bounds.size(), (task + 1) * pieces_per_chunk);
    for (std::size_t i = task * pieces_per_chunk; i < end; ++i) {
      if (i + 1 < bounds.size()) {
        builder.add_piece(bounds[i], bounds[i + 1]);
      } else {
        chunks[task].add_row(bounds[i], {});
      }
    }
  });
  // Joining takes one thread, so the others look for variables meanwhile.
  parallel_for(2, debug.threads(), [&](std::size_t task, unsigned) {
    if (task == 1) {
      debug.variables();
      return;
    }
    for (ChunkWriter& chunk : chunks) writer.add_chunk(std::exchange(chunk, {}));
  });
  add_variables(debug, writer);
}

}  // namespace dverg::symbolize
