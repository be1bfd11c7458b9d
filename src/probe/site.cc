#include "probe/site.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/format.h"
#include "base/near_names.h"
#include "base/parallel.h"
#include "dwarf/line_program.h"
#include "dwarf/ranges.h"
#include "module/function_flow.h"
#include "probe/instances.h"
#include "probe/lines.h"
#include "probe/markers.h"
#include "probe/passes.h"
#include "probe/site_checks.h"
#include "probe/source_files.h"
#include "symbolize/resolver.h"
#include "variables/locator.h"
#include "variables/prologue.h"

namespace dverg::probe {
namespace {

using dwarf::Entry;
using variables::CodePoint;

bool is_readable(const variables::Storage& storage) {
  return std::ranges::none_of(storage, [](const variables::Piece& piece) {
    return piece.kind == variables::Piece::Kind::unavailable;
  });
}

class SiteFinder {
 public:
  SiteFinder(const module::Module& module, const Spec& spec, const SiteOptions& options)
      : module_(&module), spec_(&spec), point_(&spec.point), options_(&options) {}

  std::vector<Site> find() const {
    if (!point_->marker.text.empty()) return at_markers();
    if (!point_->pattern.text.empty()) return at_pattern();
    if (point_->line && (*point_->line != 0 || point_->function.text.empty()))
      return at_line(*point_->line);
    std::vector<Site> sites = at_entries();
    if (point_->is_return || point_->offset) keep_whole_functions(sites);
    if (point_->offset) return {at_offset(sites, *point_->offset)};
    for (Site& site : sites) {
      site.is_return = point_->is_return;
      if (!site.is_return) {
        pass_prologue(site);
      } else if (is_go(site)) {
        spec_->fail(point_->function,
                    "a return probe would crash a Go program, which moves its stacks");
      }
    }
    return sites;
  }

 private:
  Site site_at(const CodePoint& point, SourceLine source) const {
    Site site{.address = point.moment.address,
              .point = point,
              .function = module_->names().of_entry(point.instance, NameStyle::qualified),
              .source = source};
    if (point.instance.tag() == Tag::subprogram &&
        variables::entry_address(point.instance) == site.address) {
      site.is_clone_entry = !clone_suffix(*module_, point.instance).empty();
      site.is_function_entry = !site.is_clone_entry;
    }
    return site;
  }

  Site site_at(std::uint64_t address) const {
    if (const std::optional<CodePoint> point = variables::point_at(*module_, address)) {
      const symbolize::Match match = symbolize::find_match(*module_, address);
      if (!match.row) return site_at(*point, {});
      return site_at(*point, {match.unit->line_program()->path(match.row->file), match.row->line});
    }
    const module::Symbols::Matches symbols = module_->symbols().at(address);
    if (symbols.empty()) return {.address = address};
    return {.address = address,
            .function = module_->names().demangled(symbols.front().name),
            .is_function_entry = symbols.front().address == address};
  }

  // Without debug info, nothing tells the C functions of a Go program from its own.
  bool is_go(const Site& site) const {
    if (site.point) return site.point->instance.unit().language() == Language::Go;
    return std::ranges::count(module_->binary().sections(), ".go.buildinfo", &elf::Section::name) !=
           0;
  }

  void warn(std::string_view cause) const {
    module_->warnings().add(Error(ErrorCode::unsupported, cause));
  }

  std::vector<Site> entries_in(std::span<const Entry> instances) const {
    std::vector<Site> sites;
    std::vector<std::pair<Entry, std::vector<Entry>>> functions;
    for (const Entry& instance : instances) {
      module_->warnings().guard([&] {
        if (is_split_part(*module_, instance)) return;
        const Entry function = outer_function(instance);
        if (functions.empty() || functions.back().first != function)
          functions.push_back({function, {}});
        functions.back().second.push_back(instance);
      });
    }
    for (const auto& function : functions) {
      module_->warnings().guard([&] {
        for (const Statement& entry : entries_of(*module_, function.first, function.second))
          sites.emplace_back(site_at(entry.point, entry.source)).miscount = entry.miscount;
      });
    }
    return sites;
  }

  std::vector<Site> at_entries() const {
    // The search starts on one thread, and all threads would later wait for these tables.
    std::vector<Entry> instances;
    parallel_for(2, module_->options().threads, [&](std::size_t task, unsigned) {
      if (task == 0) {
        instances = instances_of(*module_, *spec_);
      } else {
        module_->flow().prepare();
      }
    });
    // The instances of one unit are neighbours, and one thread builds its tables.
    std::vector<std::span<const Entry>> units;
    for (auto first = instances.begin(); first != instances.end();) {
      const auto end = std::find_if(first, instances.end(),
                                    [&](auto& other) { return &other.unit() != &first->unit(); });
      units.emplace_back(std::exchange(first, end), end);
    }
    std::vector<std::vector<Site>> found(units.size());
    parallel_for(units.size(), module_->options().threads,
                 [&](std::size_t index, unsigned) { found[index] = entries_in(units[index]); });
    std::vector<Site> sites;
    for (const auto& some : found) sites.insert(sites.end(), some.begin(), some.end());
    if (sites.empty() && (point_->file.text.empty() || point_->file.text == "*"))
      sites = at_symbols();
    if (sites.empty()) fail_unknown_function(*module_, *spec_);
    check_entries(*module_, *spec_, sites);
    return sites;
  }

  // For code without debug info, for aliases, and for one clone by its own name.
  std::vector<Site> at_symbols() const {
    const std::string& name = point_->function.text;
    std::vector<module::Symbol> symbols = module_->symbol_search().named(name);
    if (symbols.empty() && name.find_first_of("*?[") != std::string::npos) {
      const std::vector<elf::Symbol> indirect = indirect_functions(*module_);
      for (const module::Symbol& symbol : module_->symbols().all()) {
        // No call starts at a cold part, a split one or a resolver.
        const std::string_view stored = symbol.name;
        if (stored.find(".cold") == std::string::npos &&
            stored.find(".part.") == std::string::npos &&
            fnmatch(name.c_str(), symbol.name, 0) == 0 && !is_among(indirect, symbol))
          symbols.push_back(symbol);
      }
    }
    std::vector<Site> sites;
    for (const module::Symbol& symbol : symbols) {
      if (!symbol.is_code) continue;
      Site site = site_at(symbol.address);
      if (site.point) {
        const Entry function = outer_function(site.point->instance);
        const std::optional<CodePoint> start = entry_point(function);
        if (start && start->moment.address == symbol.address)
          site = site_at(*start, declared_at(function));
      }
      if (is_loop_head(*module_, site.address)) site.miscount = Miscount::loop_head;
      sites.push_back(site);
    }
    return sites;
  }

  void keep_whole_functions(std::vector<Site>& sites) const {
    const std::string_view lack = point_->is_return ? "no return" : "no offsets of its own";
    const std::size_t inlined = std::erase_if(sites, [](const Site& site) {
      return site.point && site.point->instance.tag() != Tag::subprogram;
    });
    if (sites.empty()) {
      spec_->fail(point_->function,
                  format("'{}' is always inlined, so it has {}; probe one of its lines",
                         point_->function.text, lack));
    }
    if (inlined != 0 && point_->is_return) {
      warn(format("'{}' is also inlined at {} {}, where it has no return to probe",
                  point_->function.text, inlined, inlined == 1 ? "place" : "places"));
    }
  }

  Site at_offset(const std::vector<Site>& entries, std::uint64_t offset) const {
    const Site& entry = entries.front();
    if (std::ranges::any_of(entries, [&](auto& other) { return other.address != entry.address; })) {
      spec_->fail(point_->function,
                  format("an offset needs one function, but '{}' names {}; give its symbol or add "
                         "'@FILE'",
                         point_->function.text, entries.size()));
    }
    if (offset == 0) return entry;
    std::uint64_t size = 0;
    if (entry.point) {
      for (const dwarf::Range range : dwarf::code_ranges(entry.point->instance)) {
        if (range.begin <= entry.address && entry.address < range.end)
          size = range.end - entry.address;
      }
    } else if (const auto symbols = module_->symbols().at(entry.address); !symbols.empty()) {
      size = symbols.front().size;
    }
    if (offset >= size) {
      spec_->fail(point_->function, format("offset {} lies outside '{}', which has {} bytes",
                                           offset, point_->function.text, size));
    }
    require_instruction(*module_, *spec_, entry.address, offset);
    return site_at(entry.address + offset);
  }

  bool gains_parameter(const CodePoint& entry, const CodePoint& later) const {
    const variables::Scopes before(entry);
    const variables::Scopes after(later);
    return std::ranges::any_of(before.locals(), [&](const variables::Variable& one) {
      return one.is_parameter &&
             !is_readable(variables::Locator(*module_, before).locate(one.entry)) &&
             is_readable(variables::Locator(*module_, after).locate(one.entry));
    });
  }

  // Moves a site at a function's entry to its body, if a parameter can be read only there.
  void pass_prologue(Site& site) const {
    if (!options_->reads_variables || !site.point ||
        !(site.is_function_entry || site.is_clone_entry)) {
      return;
    }
    const Entry function = site.point->instance;
    // gcc binds the parameters that a clone does not take after the opening row. No statement has
    // run at the view of the next.
    const CodePoint opened{{site.address, 1}, function};
    if (site.point->moment.view == 0 && gains_parameter(*site.point, opened)) site.point = opened;
    const CodePoint body{{variables::address_after_prologue(function), 0}, function};
    if (!gains_parameter(*site.point, body)) return;
    // A statement on the way could branch past the site, or change a parameter.
    unsigned statements = 0;
    bool is_marked = false;
    for_each_row(function.unit(), site.address, body.moment.address + 1,
                 [&](const LineRow& row, std::uint32_t) {
                   is_marked |= row.prologue_end;
                   if (row.is_statement && row.address < body.moment.address) ++statements;
                 });
    if (!is_marked && statements > 1) return;
    site = site_at(body, site.source);
    if (is_loop_head(*module_, site.address)) site.miscount = Miscount::loop_head;
  }

  std::vector<Site> sites_of(const std::vector<Statement>& statements) const {
    std::vector<Site> sites;
    for (const Statement& statement : statements) {
      Site site = site_at(statement.point, statement.source);
      site.miscount = statement.miscount;
      // Only the line on which the function opens stands for its prologue.
      if (statement.point.moment.view == 0) pass_prologue(site);
      sites.push_back(site);
    }
    return sites;
  }

  std::vector<Site> at_line(std::uint32_t line) const {
    const std::vector<Statement> statements = find_statements(*module_, *spec_, line, line);
    if (!statements.empty()) return sites_of(statements);
    const bool is_relative = !point_->function.text.empty();
    std::set<std::uint32_t> lines;
    for (const Statement& other : find_statements(*module_, *spec_))
      lines.insert(other.source.line - (is_relative ? declared_at(other.point.instance).line : 0));
    const Word& place = is_relative ? point_->function : point_->file;
    std::vector<std::string> nearest;
    const auto next = lines.upper_bound(line);
    if (next != lines.begin()) nearest.push_back(format("{}:{}", place.text, *std::prev(next)));
    if (next != lines.end()) nearest.push_back(format("{}:{}", place.text, *next));
    spec_->fail(place,
                format("no statement starts at line {} of '{}'{}{}", line, place.text,
                       is_relative ? ", counted from its declaration" : "", suggestion(nearest)),
                ErrorCode::not_found);
  }

  std::vector<Site> at_pattern() const {
    std::vector<Statement> statements = find_statements(*module_, *spec_);
    std::map<std::string_view, std::vector<std::string>> texts;
    std::erase_if(statements, [&](const Statement& statement) {
      const auto [file, line] = statement.source;
      if (!texts.contains(file)) {
        auto text = read_source(file, options_->source_dirs);
        if (!text) {
          spec_->fail(point_->pattern,
                      format("a pattern needs the source, and '{}' is missing; use --source-dir or "
                             "--prefix-map",
                             file),
                      ErrorCode::missing_file);
        }
        texts[file] = std::move(*text);
      }
      return line > texts[file].size() ||
             !matches_lazily(point_->pattern.text, texts[file][line - 1]);
    });
    if (statements.empty()) {
      spec_->fail(point_->pattern,
                  "no line with a statement matches; a pattern covers the whole line, so it may "
                  "need '*' at its ends",
                  ErrorCode::not_found);
    }
    return sites_of(statements);
  }

  std::vector<Site> at_markers() const {
    const auto matches = [](const Word& glob, std::string_view name) {
      return glob.text.empty() || fnmatch(glob.text.c_str(), std::string(name).c_str(), 0) == 0;
    };
    const std::string typed = point_->provider.text.empty()
                                  ? point_->marker.text
                                  : format("{}:{}", point_->provider.text, point_->marker.text);
    NearNames nearest(typed);
    std::vector<Site> sites;
    for (const Marker& marker : read_markers(module_->binary())) {
      if (!module_->code().holds(marker.address)) continue;
      nearest.consider(marker.name);
      nearest.consider(format("{}:{}", marker.provider, marker.name));
      if (matches(point_->provider, marker.provider) && matches(point_->marker, marker.name))
        sites.emplace_back(site_at(marker.address)).marker = marker;
    }
    if (sites.empty()) {
      spec_->fail(point_->marker, format("no SDT marker '{}'{}", typed, suggestion(nearest.take())),
                  ErrorCode::not_found);
    }
    return sites;
  }

  const module::Module* module_;
  const Spec* spec_;
  const Point* point_;
  const SiteOptions* options_;
};

}  // namespace

std::vector<Site> find_sites(const module::Module& module, const Spec& spec,
                             const SiteOptions& options) {
  std::vector<Site> sites = SiteFinder(module, spec, options).find();
  std::ranges::stable_sort(sites, {}, &Site::address);
  // Folded functions and aliases have one address, which one probe serves.
  const auto is_whole = [](const Site& site) {
    return site.is_function_entry || site.is_clone_entry;
  };
  const auto repeats = [&](const Site& one, const Site& other) {
    if (one.address != other.address) return false;
    if (!one.point || !other.point) return true;
    return one.point->instance == other.point->instance ? one.source.line == other.source.line
                                                        : is_whole(one) && is_whole(other);
  };
  sites.erase(std::ranges::unique(sites, repeats).begin(), sites.end());
  if (options.target == nullptr) return sites;
  const Point& point = spec.point;
  if (!point.is_return && !point.offset && point.marker.text.empty()) {
    for (Site& site : sites) step_aside(*options.target, site, !spec.arguments.empty());
    std::ranges::stable_sort(sites, {}, &Site::address);
  }
  warn_of_miscounts(module, spec, sites);
  return sites;
}

}  // namespace dverg::probe
