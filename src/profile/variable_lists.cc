#include "profile/variable_lists.h"

#include "base/json.h"
#include "variables/value_text.h"

namespace dverg::profile {
namespace {

constexpr std::string_view indent = "        ";

FrameVariables variables_at(const Stack& stack, std::size_t index, std::size_t level) {
  if (index >= stack.variables.size()) return {.why = "too far from the innermost frame"};
  const std::span levels = stack.variables[index];
  return level < levels.size() ? levels[level] : FrameVariables{.why = "damaged debug info"};
}

}  // namespace

void add_variable_lines(Text& text, const Stack& stack, std::size_t index, std::size_t level) {
  if (stack.variables.empty()) return;
  if (index >= stack.variables.size()) {
    if (index == stack.variables.size() && level == 0)
      text.add(indent).add("[no variables from here on: too far from the innermost frame]\n");
    return;
  }
  const FrameVariables frame = variables_at(stack, index, level);
  if (!frame.why.empty()) text.add(indent).add('[').add(frame.why).add("]\n");
  std::size_t position = 0;
  for (const Value& value : frame.values) {
    text.add(indent).add(position++ < frame.arguments ? "arg   " : "local ");
    variables::write_text(text.name(value.name).add(" = "), value);
    text.add('\n');
  }
}

void add_json_variables(Text& text, const Stack& stack, std::size_t index, std::size_t level) {
  const FrameVariables frame = variables_at(stack, index, level);
  JsonWriter json(text.add(','));
  if (!frame.why.empty()) {
    json.key("values").null().key("why").string(frame.why);
    return;
  }
  json.key("arguments").begin_array();
  auto value = frame.values.begin();
  for (std::size_t count = 0; count < frame.arguments; ++count, ++value) json.string(value->name);
  json.end_array();
  variables::write_json_values(text.add(','), frame.values);
}

}  // namespace dverg::profile
