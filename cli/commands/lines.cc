#include <algorithm>
#include <string>

#include "base/format.h"
#include "base/json.h"
#include "dverg/functions.h"
#include "invocation.h"
#include "messages.h"

namespace dverg::cli {
namespace {

void add_json(Text& text, const LineListing& listing) {
  for (const ListedLine& line : listing.lines) {
    JsonWriter json(text);
    json.begin_object();
    json.key("file").string(listing.file);
    json.key("line").number(line.line);
    json.key("function").string_or_null(listing.function);
    json.key("addresses").begin_array();
    for (const std::uint64_t address : line.addresses) json.hex(address);
    json.end_array().key("miscount").string_or_null(line.miscount).end_object().end_line();
  }
}

// A marked line of a function also shows its distance from the declaration, as a spec counts.
void add_line(Text& text, const LineListing& listing, std::uint32_t number, const ListedLine* code,
              std::string_view source) {
  const bool is_marked = code != nullptr;
  const char mark = is_marked && !code->miscount.empty() ? '?' : '*';
  constexpr std::size_t tab = 8;
  text.add(format("{}{:6}", is_marked ? mark : ' ', number));
  if (!listing.function.empty() && (is_marked || !source.empty()))
    text.add(format(" {:>4}", is_marked ? format(":{}", number - listing.declaration_line) : ""));
  std::string shown;
  for (const char character : source)
    shown.append(character == '\t' ? tab - (shown.size() % tab) : 1,
                 character == '\t' ? ' ' : character);
  text.add(shown.empty() ? "" : "  ").name(shown).add('\n');
}

void add_listing(Text& text, const LineListing& listing, const std::vector<std::string>& folders) {
  if (!listing.function.empty()) text.name(listing.function).add(" at ");
  text.name(listing.file).add('\n');
  const auto found = read_source(listing.file, folders);
  if (!found)
    report(
        format("'{}' is missing; use --source-dir or --prefix-map to show its text", listing.file));
  const std::span source = found ? std::span(*found) : std::span<const std::string>();

  auto marked = listing.lines.begin();
  const std::size_t last = std::min<std::size_t>(listing.last_line, source.size());
  for (std::uint32_t number = listing.first_line; number <= last; ++number) {
    const bool is_marked = marked != listing.lines.end() && marked->line == number;
    add_line(text, listing, number, is_marked ? &*marked++ : nullptr, source[number - 1]);
  }
  for (; marked != listing.lines.end(); ++marked)
    add_line(text, listing, marked->line, &*marked, {});
  for (const ListedLine& line : listing.lines) {
    if (!line.miscount.empty()) text.add(format("? line {} {}\n", line.line, line.miscount));
  }
}

ExitCode run(Invocation& invocation) {
  std::vector<std::string> folders;
  const auto operands = invocation.parse(
      {{source_dir_option(folders)}, invocation.output_options(), invocation.debug_file_options()});
  if (operands.size() != 2) invocation.reject("lines needs a FILE, and a FUNCTION or SOURCE");
  Text text;
  for (const LineListing& listing :
       Functions(invocation.open_module(operands[0])).lines(operands[1])) {
    if (invocation.json()) {
      add_json(text, listing);
    } else {
      add_listing(text.add(text.size() != 0 ? "\n" : ""), listing, folders);
    }
  }
  invocation.output().write(text);
  return ExitCode::success;
}

}  // namespace

constexpr Command lines_command{
    .name = "lines",
    .summary = "Show the source, with the lines that can be probed marked",
    .examples = R"(  dverg lines ./app Order::total
  dverg lines ./app orders.cc:40-60
  dverg lines --source-dir ~/linux vmlinux vfs_read
)",
    .operands = "FILE FUNCTION[@SOURCE]|SOURCE[:FIRST-LAST]",
    .details = "A function's lines count from its declaration, as in the point FUNCTION:3.\n",
    .run = run,
};

}  // namespace dverg::cli
