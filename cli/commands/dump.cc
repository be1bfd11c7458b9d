#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "base/format.h"
#include "base/near_names.h"
#include "commands/dump_frames.h"
#include "commands/dump_tables.h"
#include "invocation.h"
#include "messages.h"
#include "words.h"

namespace dverg::cli {
namespace {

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

// An item that throws `Error` is left out, and reported with what `describe` calls it.
void write_sound_items(Output& output, std::size_t count, std::size_t items_per_write,
                       const Output::Format& add_item,
                       const std::function<std::string(std::size_t)>& describe) {
  std::mutex mutex;
  std::map<std::size_t, std::string> damage;
  const auto add_or_skip = [&](Text& text, std::size_t index) {
    const std::size_t start = text.size();
    try {
      add_item(text, index);
    } catch (const Error& error) {
      text.truncate(start);
      const std::scoped_lock lock(mutex);
      damage[index] = format("{}; skipped {}", error.what(), describe(index));
    }
  };
  output.write_items(count, add_or_skip, items_per_write);
  for (const auto& [index, message] : damage) report(message);
}

using Selectors = std::vector<std::string>;
using AddUnit = void (*)(Text&, const Unit&);

template <AddUnit add_text, AddUnit add_json, std::uint64_t bytes_per_write>
void dump_units(Invocation& invocation, std::string_view path, const Selectors& selectors) {
  const AddUnit add_unit = invocation.json() ? add_json : add_text;
  const std::vector<Unit> units = select_units(invocation.open_module(path), selectors);
  // Threads that took turns after each small unit would mostly wait.
  std::uint64_t bytes = 1;
  for (const Unit& unit : units) bytes += unit.size();
  const std::size_t units_per_write =
      std::clamp<std::uint64_t>(units.size() * bytes_per_write / bytes, 1, 256);
  write_sound_items(
      invocation.output(), units.size(), units_per_write,
      [&](Text& text, std::size_t index) { add_unit(text, units[index]); },
      [&](std::size_t index) { return format("unit {:#x}", units[index].offset()); });
}

void dump_frames(Invocation& invocation, std::string_view path, const Selectors& selectors) {
  if (!selectors.empty()) invocation.reject("frames belong to no unit, so --unit does not apply");
  const Module module = invocation.open_module(path);
  for (const Error& warning : module.take_warnings()) {
    // Most binaries have these tables without any other debug info.
    if (warning.code() != ErrorCode::missing_file) report(warning.what());
  }
  const CallFrames frames(module);
  if (frames.size() == 0) report(format("{}: no entries in .eh_frame or .debug_frame", path));
  const FramePrinter printer(frames);
  const auto add_entry = invocation.json() ? &FramePrinter::add_json : &FramePrinter::add_text;
  write_sound_items(
      invocation.output(), frames.size(), 256,
      [&](Text& text, std::size_t index) { (printer.*add_entry)(text, *frames.entry(index)); },
      [&](std::size_t index) {
        return format("the entry for {:#x}", frames.entry(index)->begin());
      });
}

ExitCode run(Invocation& invocation) {
  Selectors selectors;
  const auto operands = invocation.parse({
      {{"unit", 0, "UNIT", "only the unit with this offset or name (repeatable)",
        collect(selectors)}},
      invocation.output_options(),
      invocation.debug_file_options(),
  });
  if (operands.size() != 2) {
    invocation.reject("dump needs a FILE, then units, entries, lines or frames");
  }
  const auto dump = choose<decltype(&dump_frames)>(
      "table", operands[1],
      {{"units", dump_units<add_unit_text, add_unit_json, 1 << 20>},
       {"entries", dump_units<add_entries_text, add_entries_json, 32 << 10>},
       {"lines", dump_units<add_lines_text, add_lines_json, 128 << 10>},
       {"frames", dump_frames}});
  dump(invocation, operands[0], selectors);
  return ExitCode::success;
}

}  // namespace

constexpr Command dump_command{
    .name = "dump",
    .summary = "Print the decoded DWARF units, entries, lines or call frame tables",
    .examples = R"(  dverg dump ./app units
  dverg dump ./app entries --unit main.c
  dverg dump --json vmlinux lines --unit kernel/exit.c
  dverg dump /lib/x86_64-linux-gnu/libc.so.6 frames
)",
    .operands = "FILE units|entries|lines|frames",
    .details = "A damaged unit or frame entry is reported and skipped.\n",
    .run = run,
};

}  // namespace dverg::cli
