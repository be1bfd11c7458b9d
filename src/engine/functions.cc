#include "dverg/functions.h"

#include <algorithm>
#include <map>
#include <set>

#include "dwarf/declarations.h"
#include "dwarf/ranges.h"
#include "module/name_finder.h"
#include "probe/instances.h"
#include "probe/lines.h"
#include "probe/source_files.h"
#include "variables/prologue.h"

namespace dverg {
namespace {

std::optional<FunctionInstance> describe(const module::Module& module, const dwarf::Entry& entry) {
  using enum FunctionInstance::Kind;
  const std::optional<std::uint64_t> address = variables::entry_address(entry);
  if (!address) return std::nullopt;
  FunctionInstance instance{.name = module.names().of_entry(entry, NameStyle::qualified),
                            .linkage_name = dwarf::read_names(entry).linkage,
                            .entry_address = *address,
                            .body_address = *address,
                            .declaration = probe::declared_at(entry)};
  for (const dwarf::Range range : dwarf::code_ranges(entry))
    instance.ranges.push_back({range.begin, range.end});
  if (entry.tag() == Tag::subprogram) {
    instance.kind = probe::clone_suffix(module, entry).empty() ? function : clone;
    if (!instance.ranges.empty()) instance.body_address = variables::address_after_prologue(entry);
  } else {
    instance.kind = inlined;
    instance.call_site = probe::called_at(entry);
  }
  if (probe::is_split_part(module, entry)) instance.kind = part;
  return instance;
}

bool has_tail_call_at(const dwarf::Entry& function, std::uint64_t address) {
  for (dwarf::Walker walker(function); walker.next();) {
    const dwarf::Entry call = walker.entry();
    if (call.tag() != Tag::call_site && call.tag() != Tag::GNU_call_site) continue;
    if (!call.value(At::call_tail_call) && !call.value(At::GNU_tail_call)) continue;
    for (const dwarf::Value& stated : call.values<At::call_return_pc, At::low_pc, At::call_pc>()) {
      if (stated && call.unit().address(stated) == address) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<FunctionInstance> Functions::find(std::string_view name) const {
  const module::Module& module = *module_.state();
  std::vector<FunctionInstance> instances;
  for (const dwarf::Entry& entry : module::find_functions(module, name)) {
    module.warnings().guard([&] {
      if (auto instance = describe(module, entry)) instances.push_back(std::move(*instance));
    });
  }
  return instances;
}

std::vector<std::string> Functions::near(std::string_view name) const {
  return module::functions_near(*module_.state(), name);
}

std::optional<FunctionInstance> Functions::with_tail_call_at(std::uint64_t address) const {
  for (const std::uint64_t inside : {address - 1, address}) {
    const auto point = variables::point_at(*module_.state(), inside);
    if (!point) continue;
    const dwarf::Entry function = probe::outer_function(point->instance);
    if (has_tail_call_at(function, address)) return describe(*module_.state(), function);
  }
  return std::nullopt;
}

std::vector<LineListing> Functions::lines(std::string_view place) const {
  const module::Module& module = *module_.state();
  const auto [spec, last] = probe::parse_line_spec(place);
  const std::uint32_t first = spec.point.line.value_or(0);
  const bool of_function = !spec.point.function.text.empty();

  // The instances of a template share their source, and so their listing.
  struct Group {
    std::string_view function;
    std::map<std::uint32_t, std::set<std::uint64_t>> lines;
    std::map<std::uint32_t, std::string_view> miscounts;
  };
  std::map<std::pair<std::string_view, std::uint32_t>, Group> groups;
  for (const auto& [point, source, miscount] : probe::find_statements(module, spec, first, last)) {
    Group& group = groups[{source.file, of_function ? probe::declared_at(point.instance).line : 0}];
    if (of_function && group.lines.empty())
      group.function = module.names().of_entry(point.instance, NameStyle::qualified);
    group.lines[source.line].insert(point.moment.address);
    std::string_view& noted = group.miscounts[source.line];
    if (noted.empty()) noted = probe::describe(miscount);
  }
  if (groups.empty()) spec.fail(0, place.size(), "no statement starts there", ErrorCode::not_found);

  std::vector<LineListing> listings;
  for (const auto& [key, group] : groups) {
    const auto [file, declared] = key;
    LineListing listing{file, group.function, declared, std::max(declared + first, 1U),
                        of_function ? group.lines.rbegin()->first : last};
    for (const auto& [line, addresses] : group.lines)
      listing.lines.push_back(
          {line, {addresses.begin(), addresses.end()}, group.miscounts.at(line)});
    listings.push_back(std::move(listing));
  }
  return listings;
}

std::optional<std::vector<std::string>> read_source(std::string_view path,
                                                    const std::vector<std::string>& folders) {
  return probe::read_source(path, folders);
}

}  // namespace dverg
