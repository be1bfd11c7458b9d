#include "profile/frame_lists.h"

#include "base/json.h"
#include "profile/spelling.h"
#include "profile/variable_lists.h"

namespace dverg::profile {
namespace {

void add_frame(Text& text, const Frame& frame, const Place& place) {
  add_printable(text, frame.function.empty() ? "??" : frame.function);
  if (!frame.file.empty()) {
    add_printable(text.add(" at "), frame.file);
    if (frame.line != 0) text.add(':').decimal(frame.line);
  } else if (!frame.inlined && !place.module.empty()) {
    if (!frame.function.empty() && place.function_offset) text.add('+').hex(*place.function_offset);
    add_printable(text.add(" in "), place.module);
    if (frame.function.empty() && place.file_address) text.add('+').hex(*place.file_address);
  }
}

// A line for each frame: its object, left open for what differs from stack to stack.
void add_place(Text& text, const Place& place) {
  for (const Frame& frame : frames_or_blank(place.location)) {
    JsonWriter json(text);
    json.begin_object();
    json.key("function").string_or_null(frame.function);
    json.key("file").string_or_null(frame.file);
    json.key("line").number_or_null(frame.line);
    json.key("column").number_or_null(frame.column);
    json.key("inlined").boolean(frame.inlined);
    json.key("module").string_or_null(place.module);
    json.key("file_address");
    place.file_address ? json.hex(*place.file_address) : json.null();
    json.end_line();
  }
}

}  // namespace

void add_numbered_frames(Text& text, const Stack& stack, std::size_t address_digits) {
  std::size_t number = 0;
  for (std::size_t index = 0; index < stack.frames.size(); ++index) {
    const StackFrame& physical = stack.frames[index];
    const Place& place = as_place(stack.places[index]);
    std::size_t level = 0;
    for (const Frame& frame : frames_or_blank(place.location)) {
      const std::size_t start = text.size();
      text.add("  #").decimal(number++).pad_to(start + 5).add(' ');
      add_frame(text.hex(physical.address, address_digits).add(' '), frame, place);
      if (frame.inlined) add_variable_lines(text.add(" (inlined)\n"), stack, index, level++);
    }
    if (physical.is_signal_return) text.add(" [signal handler called]");
    if (physical.origin == FrameOrigin::frame_pointer) text.add(" [guessed from frame pointer]");
    add_variable_lines(text.add('\n'), stack, index, level);
  }
  if (stack.end != StackEnd::root) text.add("  ").add(incomplete_marker(stack.end)).add('\n');
}

void JsonFrames::add(Text& text, const Stack& stack) {
  JsonWriter json(text);
  json.key("end").string(name(stack.end));
  json.key("frames").begin_array();
  for (std::size_t index = 0; index < stack.frames.size(); ++index) {
    add_frames(text, stack, index);
  }
  if (!stack.frames.empty()) text.truncate(text.size() - 1);  // the last comma
  json.end_array();
}

void JsonFrames::add_frames(Text& text, const Stack& stack, std::size_t index) {
  const StackFrame& frame = stack.frames[index];
  const Place& place = as_place(stack.places[index]);
  std::size_t level = 0;
  std::string_view lines = places_.get(place.id, [&](Text& to) { add_place(to, place); });
  for (std::size_t left = frames_or_blank(place.location).size(); left != 0; --left) {
    const std::size_t size = left == 1 ? lines.size() - 1 : lines.find('\n');
    text.add(lines.substr(0, size)).add(R"(,"address":")").hex(frame.address);
    text.add(R"(","origin":")").add(name(frame.origin)).add('"');
    if (!stack.variables.empty()) add_json_variables(text, stack, index, level++);
    text.add("},");
    lines.remove_prefix(size + 1);
  }
}

}  // namespace dverg::profile
