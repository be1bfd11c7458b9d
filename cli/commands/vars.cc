#include <algorithm>
#include <string>

#include "base/json.h"
#include "dverg/variables.h"
#include "invocation.h"

namespace dverg::cli {
namespace {

std::string_view name_of(VariableInfo::Kind kind) {
  constexpr std::array<std::string_view, 4> names{"parameter", "local", "global", "expression"};
  return names.at(static_cast<std::size_t>(kind));
}

void add_json(Text& text, const PointVariables& point) {
  for (const VariableInfo& variable : point.variables) {
    JsonWriter json(text);
    json.begin_object().key("address").hex(point.address);
    json.key("function").string_or_null(point.function);
    json.key("name").string(variable.name);
    json.key("kind").string(name_of(variable.kind));
    json.key("type").string_or_null(variable.type);
    json.key("location").string_or_null(variable.location);
    if (variable.location.empty()) json.key("unavailable").string(variable.why_unavailable);
    json.key("ranges").begin_array();
    for (const CodeRange range : variable.ranges)
      json.begin_array().hex(range.begin).hex(range.end).end_array();
    json.end_array().end_object().end_line();
  }
}

void add_table(Text& text, const PointVariables& point, const Palette& palette) {
  text.add(palette.faint).hex(point.address).add(palette.plain);
  text.add(' ').add(palette.name).name(point.function).add(palette.plain);
  if (!point.file.empty())
    text.add(" at ")
        .add(palette.path)
        .name(point.file)
        .add(':')
        .decimal(point.line)
        .add(palette.plain);
  text.add(point.variables.empty() ? "\n  no variables\n" : "\n");

  std::vector<std::array<std::string, 3>> rows;
  std::array<std::size_t, 3> widths{};
  for (const VariableInfo& variable : point.variables) {
    rows.push_back(
        {variable.name, variable.type,
         variable.location.empty() ? "<" + variable.why_unavailable + ">" : variable.location});
    // One long cell does not push all the others aside.
    constexpr std::size_t widest = 32;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (rows.back()[i].size() <= widest) widths[i] = std::max(widths[i], rows.back()[i].size());
    }
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::size_t padding = 0;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      text.add(std::string(padding + 2, ' ')).name(rows[row][i]);
      padding = widths[i] - std::min(widths[i], rows[row][i].size());
    }
    for (const CodeRange range : point.variables[row].ranges) {
      text.add(std::string(padding + 2, ' ')).add(palette.faint);
      text.hex(range.begin).add('-').hex(range.end).add(palette.plain);
      padding = 0;
    }
    text.add('\n');
  }
}

ExitCode run(Invocation& invocation) {
  bool externs = false;
  const auto operands = invocation.parse(
      {{{"externs", 0, "", "also list the globals of the source file", set(externs, true)}},
       invocation.output_options(),
       invocation.debug_file_options()});
  if (operands.size() < 2) invocation.reject("vars needs a FILE and a POINT");
  std::string point(operands[1]);
  for (const std::string_view expression : std::span(operands).subspan(2))
    point.append(" ").append(expression);

  const std::vector<PointVariables> points =
      Variables(invocation.open_module(operands[0])).visible_at(point, externs);
  Output& output = invocation.output();
  const Palette palette = output.palette();
  output.write_items(points.size(), [&](Text& text, std::size_t index) {
    invocation.json() ? add_json(text, points[index]) : add_table(text, points[index], palette);
  });
  return ExitCode::success;
}

}  // namespace

constexpr Command vars_command{
    .name = "vars",
    .summary = "List the variables at a point in the code, and where each lives",
    .examples = R"(  dverg vars ./app parse
  dverg vars ./app parser.c:120 --externs
  dverg vars ./app 0x1158 --json
  dverg vars vmlinux vfs_read 'file->f_path.dentry'
)",
    .operands = "FILE POINT [EXPRESSION...]",
    .details =
        R"(POINT is an address with 0x, FUNCTION, FUNCTION:LINE, FUNCTION+OFFSET or SOURCE:LINE.
Each row has a name, type, location, and the addresses at which there is a location.
rdi is a register, [rbp-20] is memory, and = rbx+16 is a value that is stored nowhere.
)",
    .run = run,
};

}  // namespace dverg::cli
