#include <algorithm>
#include <string>

#include "base/format.h"
#include "base/near_names.h"
#include "commands/dump_tables.h"
#include "invocation.h"
#include "messages.h"
#include "words.h"

namespace dverg::cli {
namespace {

struct Table {
  void (*add_text)(Text&, const Unit&);
  void (*add_json)(Text&, const Unit&);
  std::size_t units_per_write;
};

// Empty for a damaged unit, which can still be asked for by its offset.
std::string_view readable_name(const Unit& unit) {
  try {
    return unit.name();
  } catch (const Error&) {
    return {};
  }
}

bool matches(const Unit& unit, std::string_view wanted) {
  if (parse_hex(wanted) == unit.offset()) return true;
  const std::string_view name = readable_name(unit);
  return name == wanted || (name.ends_with(wanted) && name[name.size() - wanted.size() - 1] == '/');
}

std::vector<Unit> select_units(const Module& module, const std::vector<std::string>& selectors) {
  std::vector<Unit> units = DebugInfo(module).units();
  if (selectors.empty()) return units;
  for (const std::string& wanted : selectors) {
    if (std::ranges::any_of(units, [&](const Unit& unit) { return matches(unit, wanted); })) {
      continue;
    }
    NearNames near(base_name(wanted));
    for (const Unit& unit : units) near.consider(base_name(readable_name(unit)));
    report_warnings(module);
    throw Error(ErrorCode::not_found, format("no unit '{}'{}", wanted, suggestion(near.take())),
                {.file = module.path()});
  }
  std::erase_if(units, [&](const Unit& unit) {
    return std::ranges::none_of(selectors,
                                [&](const auto& wanted) { return matches(unit, wanted); });
  });
  return units;
}

ExitCode run(Invocation& invocation) {
  std::vector<std::string> selectors;
  const auto operands = invocation.parse({
      {{"unit", 0, "UNIT", "only the unit with this offset or name (repeatable)",
        collect(selectors)}},
      invocation.output_options(),
      invocation.debug_file_options(),
  });
  if (operands.size() != 2) invocation.reject("dump needs a FILE, then units, entries or lines");
  const auto table = choose<Table>("table", operands[1],
                                   {{"units", {add_unit_text, add_unit_json, 256}},
                                    {"entries", {add_entries_text, add_entries_json, 1}},
                                    {"lines", {add_lines_text, add_lines_json, 1}}});
  const auto add_table = invocation.json() ? table.add_json : table.add_text;

  const std::vector<Unit> units = select_units(invocation.open_module(operands[0]), selectors);
  std::vector<std::string> damage(units.size());
  const auto add_or_skip = [&](Text& text, std::size_t index) {
    const std::size_t start = text.size();
    try {
      add_table(text, units[index]);
    } catch (const Error& error) {
      text.truncate(start);
      damage[index] = format("{}; skipped unit {:#x}", error.what(), units[index].offset());
    }
  };
  invocation.output().write_items(units.size(), add_or_skip, table.units_per_write);
  for (const std::string& message : damage) {
    if (!message.empty()) report(message);
  }
  return ExitCode::success;
}

}  // namespace

constexpr Command dump_command{
    .name = "dump",
    .summary = "Print the decoded DWARF units, entries or line tables",
    .examples = R"(  dverg dump ./app units
  dverg dump ./app entries --unit main.c
  dverg dump --json vmlinux lines --unit kernel/exit.c
)",
    .operands = "FILE units|entries|lines",
    .details = "A damaged unit is reported and skipped.\n",
    .run = run,
};

}  // namespace dverg::cli
